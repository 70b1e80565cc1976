#include "solver/linear/upkeep.h"

#include <limits.h>
#include <math.h>

Upkeep wear_plan(Wear *wear, bool matrix_is_new, double cost) {
  if (matrix_is_new) wear->is_aged = wear->is_stale = true;
  if (wear->is_built && !(wear->is_stale && wear->wasted >= cost)) return UPKEEP_NONE;

  /* If new values did not bring the old pace back last time, the aggregates no longer suit the matrix. */
  if (wear->is_built && cost > 0 && wear->pace <= 1.5 * wear->first_pace + 0.5) {
    *wear = (Wear){true, true, .first_pace = wear->first_pace};
    return UPKEEP_REFRESH;
  }
  *wear = (Wear){.is_built = true};
  return UPKEEP_REBUILD;
}

int wear_allowance(const Wear *wear, double decades, double cost) {
  return wear->is_stale ? (int)fmin(2 * (wear->pace * fmax(decades, 1) + cost), INT_MAX) : INT_MAX;
}

/* Rough solves go at a better pace than close ones, so the slowest on a fresh set-up is the one to go by. */
void wear_record(Wear *wear, int iterations, double decades) {
  if (!(decades > 0)) decades = 0;
  if (wear->is_stale)
    wear->wasted += fmax(iterations - wear->pace * decades, 0);
  else
    wear->pace = fmax(wear->pace, iterations / fmax(decades, 1));
  if (!wear->is_aged) wear->first_pace = wear->pace;
}
