/* Two things that every parallel set-up needs: prefix sums, and sorting items into groups. */
#pragma once

#include "device/runner.h"

/* Turns the first `count` integers of a list from lengths into starts, and puts their total after them.
 * Returns the total, or 0 after a failure. */
int list_scan(Runner *runner, Array *list, int count);

typedef struct {
  int count;
  Array owners;  /* [items]: the group of each */
  Array starts;  /* [count + 1], in `members` */
  Array members; /* [items], ascending within each group */
} Groups;

/* It takes over `owners`. */
Groups groups_create(Runner *runner, Array owners, int item_count, int count);

static inline void groups_free(Runner *runner, Groups *groups) {
  RUNNER_FREE(runner, &groups->owners, &groups->starts, &groups->members);
}

/* A new list of table[keys[i]]. */
Array list_look_up(Runner *runner, Array *keys, int count, Array *table);
