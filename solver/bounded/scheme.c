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
    bounded->implicit->load[row] = bounded->low.system->load[row] + limiter_gain(&bounded->limiter, row) +
                                   (old ? bounded->low.shift[row] * old[row] : 0);
}

ResidualNorms scheme_residual(const Bounded *bounded, const double *u) {
  return matrix_residual(bounded->low.matrix, u, bounded->implicit->load, bounded->numbering->scratch);
}

Status scheme_check_anchored(Bounded *bounded) {
  if (!bounded->implicit->is_anchored) TRY(check_anchored(bounded->low.system, bounded->low.matrix));
  bounded->implicit->is_anchored = true;
  return OK;
}

static Status refresh_steady(void *context, double *u) {
  Bounded *bounded = context;
  TRY(low_order_update(&bounded->low, bounded->study->problem->time.start, u));
  TRY(scheme_check_anchored(bounded));
  limit_by_neighbours(&bounded->limiter, u);
  scheme_load(bounded, NULL);
  return OK;
}

Status bounded_solve_steady(Bounded *bounded, double *u, Rates *rates) {
  TRY(scheme_settle(bounded, refresh_steady, bounded, u));
  SCOPED(row_balance_free) RowBalance balance = row_balance_create(bounded->numbering);
  scheme_add_balance(bounded, u, NULL, 1, &balance);
  ledger_measure_rows(bounded->study->ledger, &balance, rates);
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
        weight * (stored + passed_on - low->system->load[row] - limiter_gain(&bounded->limiter, row));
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
