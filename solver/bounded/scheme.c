#include "solver/bounded/scheme.h"

#include "common/memory.h"
#include "solver/algebra/singular.h"

#include <math.h>

Bounded *bounded_create(Study *study) {
  Bounded *bounded = NEW(Bounded, 1);
  *bounded = (Bounded){study, study->implicit, &study->system->numbering,
                       .low = low_order_create(study->system, &study->implicit->shifted)};
  bounded->limiter = limiter_create(&bounded->low);
  return bounded;
}

void bounded_destroy(Bounded **handle) {
  SCRATCH Bounded *bounded = TAKE(*handle);
  if (!bounded) return;
  limiter_free(&bounded->limiter);
  low_order_free(&bounded->low);
}

void scheme_load(Bounded *bounded, const double *old) {
  for (int32_t row = 0; row < bounded->numbering->unknown_count; row++)
    bounded->implicit->load[row] = bounded->low.system->load[row] + bounded->limiter.gain[row] +
                                   (old ? bounded->low.shift[row] * old[row] : 0);
}

ResidualNorms scheme_residual(const Bounded *bounded, const double *u) {
  return matrix_residual(bounded->low.matrix, u, bounded->implicit->load, bounded->numbering->scratch);
}

Status scheme_solve(Bounded *bounded, double goal, double *u) {
  const double residual = scheme_residual(bounded, u).residual;
  return linear_solve(bounded->implicit->linear, bounded->implicit->load,
                      residual > goal ? goal / residual : 1, u);
}

Status scheme_check_anchored(Bounded *bounded) {
  if (!bounded->implicit->is_anchored) TRY(check_anchored(bounded->low.system, bounded->low.matrix));
  bounded->implicit->is_anchored = true;
  return OK;
}

void scheme_add_balance(const Bounded *bounded, const double *u, const double *rate, double weight,
                        RowBalance *balance) {
  const LowOrder *low = &bounded->low;
  const Numbering *numbering = bounded->numbering;
  for (int32_t row = 0; row < numbering->row_count; row++) {
    if (rate) balance->storage[row] += weight * low->mass[row] * rate[row];
    balance->size += weight * (fabs(low->system->load[row]) + fabs(low->shift[row] * u[row]));
  }
  for (int32_t row = numbering->first_fixed; row < numbering->end_of_our_fixed; row++) {
    const double stored = rate ? low->mass[row] * rate[row] : 0;
    const double passed_on = matrix_row_product(low->matrix, row, u) - low->shift[row] * u[row];
    balance->supplied[row] +=
        weight * (stored + passed_on - low->system->load[row] - bounded->limiter.gain[row]);
    balance->size += weight * 2 * fabs(low->self[row] * u[row]);
  }
}

RowBalance row_balance_create(const Numbering *numbering) {
  return (RowBalance){NEW(double, numbering->row_count), NEW(double, numbering->row_count), 0};
}

void row_balance_free(RowBalance *balance) {
  free(balance->storage);
  free(balance->supplied);
  *balance = (RowBalance){0};
}
