/* What main hands to a command. */
#pragma once

#include "app/run/options.h"
#include "common/clock.h"
#include "common/communicator.h"
#include "common/log.h"

#include <jansson.h>

typedef struct {
  const Options *options;
  const Communicator *comm;
  Log *log;
  Stopwatch *watch;
  const char *version;
  char **environment;       /* as it was before MPI and the drivers added to it */
  const char *command_line; /* as it could be typed again */
  json_t *document; /* the command fills it on rank 0, and main prints it for --json, with any failure */
} Invocation;
