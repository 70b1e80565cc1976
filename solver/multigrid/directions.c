#include "solver/multigrid/directions.h"

void directions_free(Runner *runner, Directions *directions) {
  for (struct Direction *d = directions->list; d < directions->list + MOST_DIRECTIONS; d++)
    RUNNER_FREE(runner, &d->z, &d->w, &d->weight);
}

Array *directions_next(Runner *runner, Directions *directions, int row_count) {
  struct Direction *next = &directions->list[directions->count];
  if (!next->z.bytes)
    *next = (struct Direction){RUNNER_NEW(runner, double, row_count), RUNNER_NEW(runner, double, row_count),
                               RUNNER_NEW(runner, double, runner->most_pieces)};
  return &next->z;
}

static Array *test_of(const Directions *directions, struct Direction *d) {
  return directions->test == TEST_WITH_IMAGE ? &d->w : &d->z;
}

void directions_step(Runner *runner, Directions *directions, Sparse a, Array *x, Array *r) {
  const int count = a.graph->count;
  struct Direction *new = &directions->list[directions->count++];
  Array *above = &runner->pieces;
  sparse_multiply(runner, NULL, 1, a, &new->z, &new->w);
  for (struct Direction *old = directions->list; old < new; old++) {
    RUN_PIECES(runner, "dot_product", count, READS(test_of(directions, old)), READS(&new->w), WRITES(above));
    RUN_PIECES(runner, "step_along", count, READS(above), READS(&old->weight), REAL(-1), READS(&old->z),
               READS(&old->w), UPDATES(&new->z), UPDATES(&new->w));
  }
  RUN_PIECES(runner, "dot_product", count, READS(test_of(directions, new)), READS(&new->w),
             WRITES(&new->weight));
  RUN_PIECES(runner, "dot_product", count, READS(test_of(directions, new)), READS(r), WRITES(above));
  RUN_PIECES(runner, "step_along", count, READS(above), READS(&new->weight), REAL(1), READS(&new->z),
             READS(&new->w), UPDATES(x), UPDATES(r));
}
