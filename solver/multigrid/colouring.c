#include "solver/multigrid/colouring.h"

#include "solver/multigrid/lists.h"

#include <string.h>

/* Gives the number of colours. The host asks how far it has come only now and then, since it must wait for
 * that. */
static int colour_nodes(Runner *runner, Graph *graph, Array *colours) {
  enum { COLOURED, COLOURS, ROUNDS_AT_ONCE = 4 };
  Array next = RUNNER_NEW(runner, int, graph->count), progress = RUNNER_NEW(runner, int, 2);
  RUN(runner, "fill_integers", graph->count, INT(-1), WRITES(colours));
  RUN(runner, "fill_integers", 2, INT(0), WRITES(&progress));
  const int *reached;
  do {
    for (int round = 0; round < ROUNDS_AT_ONCE; round++) {
      RUN(runner, "colour_round", graph->count, GRAPH(graph), READS(colours), WRITES(&next),
          UPDATES(&progress));
      RUN(runner, "colour_round", graph->count, GRAPH(graph), READS(&next), WRITES(colours),
          UPDATES(&progress));
    }
    reached = runner_read(runner, &progress);
  } while (reached && reached[COLOURED] < graph->count);
  const int count = reached ? reached[COLOURS] : 0;
  RUNNER_FREE(runner, &next, &progress);
  return count;
}

Colouring colouring_create(Runner *runner, Graph *graph) {
  const int nodes = graph->count;
  Array colours = RUNNER_NEW(runner, int, nodes);
  const int count = colour_nodes(runner, graph, &colours);

  Colouring colouring = {count, NEW(int, count + 1), RUNNER_NEW(runner, int, nodes)};
  Array table = RUNNER_NEW(runner, int, (size_t)count *nodes + 1),
        starts = RUNNER_NEW(runner, int, count + 1);
  RUN(runner, "fill_integers", count * nodes, INT(0), WRITES(&table));
  RUN(runner, "mark_colours", nodes, READS(&colours), UPDATES(&table));
  list_scan(runner, &table, count * nodes);
  RUN(runner, "read_ranks", nodes, READS(&colours), READS(&table), WRITES(&colouring.ranks));
  RUN(runner, "pick", count + 1, INT(nodes), READS(&table), WRITES(&starts));
  const int *picked = runner_read(runner, &starts);
  if (picked) memcpy(colouring.starts, picked, (count + 1) * sizeof(int));
  RUNNER_FREE(runner, &colours, &table, &starts);
  return colouring;
}
