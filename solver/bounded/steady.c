/* The steady state: the limited fluxes depend on u, so even a linear problem takes an iteration. */
#include "common/memory.h"
#include "solver/bounded/anderson.h"
#include "solver/bounded/scheme.h"

#include <float.h>
#include <math.h>
#include <string.h>

Status bounded_solve_steady(Bounded *bounded, double *u, Rates *rates) {
  Study *study = bounded->study;
  Convergence *record = bounded->implicit->record;
  const int32_t rows = bounded->numbering->row_count;
  SCOPED(anderson_free) Anderson anderson = {.numbering = bounded->numbering};
  SCRATCH double *image = NEW(double, rows);
  double first = 0;
  for (int iteration = 0;; iteration++, record->nonlinear_iterations++) {
    TRY(low_order_update(&bounded->low, study->problem->time.start, u));
    TRY(scheme_check_anchored(bounded));
    limit_by_neighbours(&bounded->limiter, u, NULL);
    scheme_load(bounded, NULL);
    const ResidualNorms norms = scheme_residual(bounded, u);
    if (iteration == 0) first = norms.residual > 0 ? norms.residual : 1;
    record->residual = norms.residual / first;
    if (norms.residual <=
        fmax(study->problem->solver.tolerance * first, 4 * rounding_floor(norms, DBL_EPSILON)))
      break;
    if (iteration == 3000)
      return fail(EXIT_DIVERGED, "no convergence: flux correction stopped at a relative residual of %.1e",
                  record->residual);
    memcpy(image, u, rows * sizeof *u);
    TRY(scheme_solve(bounded, 1e-2 * norms.residual, image));
    anderson_advance(&anderson, u, image);
  }
  SCOPED(row_balance_free) RowBalance balance = row_balance_create(bounded->numbering);
  scheme_add_balance(bounded, u, NULL, 1, &balance);
  ledger_measure_rows(study->ledger, &balance, rates);
  return OK;
}
