/* How far to go along a step of Newton's method. */
#include "solver/nonlinear/iteration.h"

enum { MOST_TRIALS = 40 };

/* A share will do if it leaves no more than this of the residual, or of its part along the step. */
static const double ENOUGH = 0.25;

/* With R the residual and d the step, the search looks for a root of
 *
 *     g(share) = d . R(y - share d) / d . R(y).
 *
 * Storage, diffusion and sinks that grow with u make R the gradient of a convex energy, and that root is then
 * the energy's minimum along the step (Matthies and Strang 1979). The norm of R has no such property: at the
 * kinks of a latent heat it has minima that are no solutions.
 *
 * The share doubles while g stays large, which hurries down the flank of an exponential. Once the root is
 * bracketed, the secant closes in on it, kept clear of the ends. Where g(0) is not positive there is no such
 * energy, and the share is halved until the norm falls. */
Status line_search(Iteration *iteration, const Vector *residual, const Vector *step, double *found) {
  SCOPED(vector_free) Vector from = vector_clone(&iteration->point);
  const ResidualNorms before = iteration->norms;
  const double slope = vector_dot(step, residual);
  const bool is_noise = residual_is_rounding(before, 4 * iteration->solver->plan.epsilon) ||
                        iteration->update <= 100 * iteration->solver->plan.epsilon * vector_magnitude(&from);

  double share = 1, low = 0, high = INFINITY, g_low = 1, g_high = NAN;
  bool is_found = false;
  for (int trial = 0; trial < MOST_TRIALS; trial++) {
    TRY(iteration_try(iteration, &from, share, step));
    const bool is_finite = isfinite(iteration->norms.size);
    const double fall = iteration->norms.residual / before.residual;
    const double g = is_finite && slope > 0 ? -vector_dot(step, &iteration->residual) / slope : NAN;
    is_found = is_finite && (is_noise || fabs(g) <= ENOUGH ||
                             fall <= (slope > 0 ? ENOUGH * (share <= 1) : 1 - 1e-4 * share));
    if (is_found) break;

    if (g > 0 && (share <= 1 || (g < g_low && fall < 1)))
      low = share, g_low = g;
    else
      high = share, g_high = g;
    if (low >= 1 && !(g_high < 0) && isfinite(high)) break;
    if (high - low < 1e-6 * low) break;
    const double secant = g_high < 0 ? g_low / (g_low - g_high) : 0.5;
    share = isinf(high) ? 2 * share : low + (high - low) * fmin(fmax(secant, low > 0 ? 0.3 : 0.1), 0.7);
  }

  *found = is_found ? share : low;
  return OK;
}
