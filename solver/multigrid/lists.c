#include "solver/multigrid/lists.h"

int list_scan(Runner *runner, Array *list, int count) {
  RUN_PIECES(runner, "sum_lengths", count, READS(list), WRITES(&runner->pieces));
  RUN_PIECES(runner, "scan_lengths", count, READS(&runner->pieces), UPDATES(list));
  const double total = runner_sum(runner, count);
  return runner->failure ? 0 : (int)total;
}

/* A counting sort. */
Groups groups_create(Runner *runner, Array owners, int item_count, int count) {
  Groups groups = {count, owners, RUNNER_NEW(runner, int, count + 1), RUNNER_NEW(runner, int, item_count)};
  Array slots = RUNNER_NEW(runner, int, item_count);
  RUN(runner, "fill_integers", count, INT(0), WRITES(&groups.starts));
  RUN(runner, "take_slots", item_count, READS(&groups.owners), UPDATES(&groups.starts), WRITES(&slots));
  list_scan(runner, &groups.starts, count);
  RUN(runner, "place_members", item_count, READS(&groups.owners), READS(&slots), READS(&groups.starts),
      WRITES(&groups.members));
  RUN(runner, "sort_members", count, READS(&groups.starts), UPDATES(&groups.members));
  RUNNER_FREE(runner, &slots);
  return groups;
}

Array list_look_up(Runner *runner, Array *keys, int count, Array *table) {
  Array found = RUNNER_NEW(runner, int, count);
  RUN(runner, "look_up", count, READS(keys), READS(table), WRITES(&found));
  return found;
}
