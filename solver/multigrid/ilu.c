#include "solver/multigrid/ilu.h"

/* The factors are those of the matrix with this share of first-order upwinding. Without it, they are unstable
 * where streamlines close. */
static const double UPWINDING = 0.1;

Ilu ilu_create(Runner *runner, Graph *graph, Array *row_blocks, Graph *blocks) {
  const int count = graph->count;
  Ilu ilu = {count, .colouring = colouring_create(runner, blocks)};
  ilu.blocks = groups_create(runner, list_look_up(runner, row_blocks, count, &ilu.colouring.ranks), count,
                             blocks->count);
  ilu.places = RUNNER_NEW(runner, int, count);
  ilu.starts = RUNNER_NEW(runner, int, 2 * (size_t)count + 1);
  ilu.columns = RUNNER_NEW(runner, int, graph->entry_count);
  ilu.factors = RUNNER_NEW(runner, double, graph->entry_count);
  ilu.work = RUNNER_NEW(runner, double, count);
  RUN(runner, "invert_order", count, READS(&ilu.blocks.members), WRITES(&ilu.places));
  RUN(runner, "count_triangles", count, READS(&ilu.places), GRAPH(graph), WRITES(&ilu.starts));
  list_scan(runner, &ilu.starts, 2 * count);
  return ilu;
}

void ilu_free(Runner *runner, Ilu *ilu) {
  colouring_free(runner, &ilu->colouring);
  groups_free(runner, &ilu->blocks);
  RUNNER_FREE(runner, &ilu->places, &ilu->starts, &ilu->columns, &ilu->factors, &ilu->work);
}

/* A launch over the blocks of one colour, which goes through `passes` times their share of the factors. */
static Launch over_colour(const Ilu *ilu, const char *kernel, int colour, double passes) {
  const int count = ilu->colouring.starts[colour + 1] - ilu->colouring.starts[colour];
  const double bytes =
      passes * (double)(ilu->columns.bytes + ilu->factors.bytes) + 3.0 * (double)ilu->work.bytes;
  return (Launch){kernel, count, SHAPE_TEAMS, bytes * count / LARGER(ilu->blocks.count, 1)};
}

#define BLOCKS(ilu, colour) INT((ilu)->colouring.starts[colour]), READS(&(ilu)->blocks.starts)
#define TRIANGLES(ilu) READS(&(ilu)->starts), READS(&(ilu)->columns)

void ilu_factorise(Runner *runner, Ilu *ilu, Sparse a) {
  RUN(runner, "copy_triangles", ilu->count, REAL(UPWINDING), READS(&ilu->places), SPARSE(a),
      READS(&ilu->starts), WRITES(&ilu->columns), WRITES(&ilu->factors));
  for (int colour = 0; colour < ilu->colouring.count; colour++)
    LAUNCH(runner, over_colour(ilu, "factorise", colour, 2), BLOCKS(ilu, colour), INT(ilu->count),
           TRIANGLES(ilu), UPDATES(&ilu->factors));
}

void ilu_correct(Runner *runner, Ilu *ilu, Array *r, Array *x) {
  Array *order = &ilu->blocks.members;
  for (int colour = 0; colour < ilu->colouring.count; colour++)
    LAUNCH(runner, over_colour(ilu, "sweep_forward", colour, 0.5), BLOCKS(ilu, colour), READS(order),
           TRIANGLES(ilu), READS(&ilu->factors), READS(r),
           colour == 0 ? WRITES(&ilu->work) : UPDATES(&ilu->work));
  for (int colour = ilu->colouring.count - 1; colour >= 0; colour--)
    LAUNCH(runner, over_colour(ilu, "sweep_backward", colour, 0.5), BLOCKS(ilu, colour), INT(ilu->count),
           READS(order), TRIANGLES(ilu), READS(&ilu->factors), UPDATES(&ilu->work), UPDATES(x));
}
