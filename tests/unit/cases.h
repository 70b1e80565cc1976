/* Problems from text, opened and compiled as a command would, for tests of what comes after that. */
#pragma once

#include "app/run/chain.h"

/* The fixture of a group that starts with cases_start and ends with cases_end. */
typedef struct {
  void *folder; /* the fixture of enter_temporary_folder */
  Communicator comm;
  Options options;
  Log log;
  Stopwatch watch;
  Invocation call;
  Context context;
  Problem *problem;
  Chain chain;
} Cases;

int cases_start(void **fixture);
int cases_end(void **fixture);

/* `body` is as in read_body. The case is good until the next call. */
Case *cases_open(Cases *cases, const char *body);

/* Sets every row to a random value in [lowest, highest), the same on all ranks that hold it. */
void vector_randomize(Vector *x, double lowest, double highest, uint64_t *seed);
