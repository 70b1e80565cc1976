#include "solver/multigrid/aggregation.h"

#include <math.h>

enum { HALVINGS = 3, HANDSHAKES = 2 };

/* How much a flow along an edge counts towards its weight, beside diffusion. */
static const double FLOW_SHARE = 0.3;

/* Where weights are alike, as on a regular mesh, the best aggregates are boxes, and they need the pairs of
 * neighbouring lines to lie side by side. So lines are found first, and paired off from their starts. Each
 * node learns its place in its line by pointer jumping (Wyllie 1979). */
static void pair_along_lines(Runner *runner, Graph *graph, Array *weights, Array *thresholds, Array *mates) {
  const int count = graph->count;
  Array ends = RUNNER_NEW(runner, int, 2 * (size_t)count), links = RUNNER_NEW(runner, int, count);
  RUN(runner, "choose_ends", count, GRAPH(graph), READS(weights), READS(thresholds), WRITES(&ends));
  RUN(runner, "link_chains", count, READS(&ends), WRITES(&links));
  for (int64_t reach = 1; reach < count; reach *= 64) {
    RUN(runner, "jump_links", count, READS(&links), WRITES(mates));
    RUN(runner, "jump_links", count, READS(mates), WRITES(&links));
  }
  RUN(runner, "pair_along_chains", count, READS(&ends), READS(&links), WRITES(mates));
  RUNNER_FREE(runner, &ends, &links);
}

/* After that, each single node proposes to a neighbour, and two that choose each other are a pair. All do so
 * at once, for a few rounds (Cohen and Castonguay 2012). */
static Groups pair_off(Runner *runner, Graph *graph, Array *weights) {
  const int count = graph->count;
  Array thresholds = RUNNER_NEW(runner, float, count), mates = RUNNER_NEW(runner, int, count),
        choices = RUNNER_NEW(runner, int, count), numbers = RUNNER_NEW(runner, int, count + 1);
  RUN(runner, "find_thresholds", count, READS(&graph->starts), READS(weights), WRITES(&thresholds));
  pair_along_lines(runner, graph, weights, &thresholds, &mates);
  for (int round = 0; round < HANDSHAKES; round++) {
    RUN(runner, "propose", count, GRAPH(graph), READS(weights), READS(&thresholds), READS(&mates),
        WRITES(&choices));
    RUN(runner, "accept", count, READS(&choices), UPDATES(&mates));
  }

  /* The pairs are numbered in the order of their leaders. */
  Array leaders = RUNNER_NEW(runner, int, count);
  RUN(runner, "choose_hosts", count, GRAPH(graph), READS(weights), READS(&thresholds), READS(&mates),
      WRITES(&choices));
  RUN(runner, "follow_leaders", count, GRAPH(graph), READS(&mates), READS(&choices), WRITES(&leaders),
      WRITES(&numbers));
  const int pair_count = list_scan(runner, &numbers, count);
  const Array owners = list_look_up(runner, &leaders, count, &numbers);
  RUNNER_FREE(runner, &thresholds, &mates, &choices, &leaders, &numbers);
  return groups_create(runner, owners, count, pair_count);
}

/* The graph whose nodes are the pairs. It replaces the weights by its own. */
static Graph contract(Runner *runner, Groups *pairs, Graph *graph, Array *weights) {
  const int count = pairs->count;
  Array rooms = RUNNER_NEW(runner, int, count + 1);
  RUN(runner, "bound_neighbours", count, READS(&pairs->starts), READS(&pairs->members), READS(&graph->starts),
      WRITES(&rooms));
  const int room = list_scan(runner, &rooms, count);

  Graph coarse = {count, .starts = RUNNER_NEW(runner, int, count + 1)};
  Array columns = RUNNER_NEW(runner, int, room), sums = RUNNER_NEW(runner, float, room);
  RUN(runner, "merge_neighbours", count, READS(&pairs->starts), READS(&pairs->members), READS(&pairs->owners),
      GRAPH(graph), READS(weights), READS(&rooms), WRITES(&columns), WRITES(&sums), WRITES(&coarse.starts));
  coarse.entry_count = list_scan(runner, &coarse.starts, count);
  coarse.columns = RUNNER_NEW(runner, int, coarse.entry_count);
  RUN(runner, "pack_rows", count, READS(&rooms), READS(&columns), READS(&sums), READS(&coarse.starts),
      WRITES(&coarse.columns), WRITES(weights));
  RUNNER_FREE(runner, &rooms, &columns, &sums);
  return coarse;
}

Groups aggregate(Runner *runner, Sparse a, Graph *coarse) {
  const int count = a.graph->count, entry_count = a.graph->entry_count;
  Array weights = RUNNER_NEW(runner, float, entry_count), owners = RUNNER_NEW(runner, int, count);
  RUN_PIECES(runner, "dot_product", entry_count, READS(a.values), READS(a.values), WRITES(&runner->pieces));
  const double scale = sqrt(entry_count / runner_sum(runner, entry_count));
  RUN(runner, "weigh_edges", count, REAL(FLOW_SHARE), REAL(scale), SPARSE(a), WRITES(&weights));
  RUN(runner, "count_up", count, WRITES(&owners));

  *coarse = (Graph){0};
  for (int halving = 0; halving < HALVINGS; halving++) {
    Graph *graph = halving == 0 ? a.graph : coarse;
    Groups pairs = pair_off(runner, graph, &weights);
    const Graph next = contract(runner, &pairs, graph, &weights);
    const Array next_owners = list_look_up(runner, &owners, count, &pairs.owners);
    groups_free(runner, &pairs);
    graph_free(runner, coarse);
    RUNNER_FREE(runner, &owners);
    *coarse = next, owners = next_owners;
  }
  RUNNER_FREE(runner, &weights);
  return groups_create(runner, owners, count, coarse->count);
}

void aggregates_sum_matrix(Runner *runner, Groups *aggregates, Sparse a, Sparse coarse) {
  RUN(runner, "sum_coarse_rows", aggregates->count, READS(&aggregates->starts), READS(&aggregates->members),
      READS(&aggregates->owners), SPARSE(a), GRAPH(coarse.graph), WRITES(coarse.values));
}
