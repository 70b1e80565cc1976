/* The commands, one in each file of this folder. All are collective, and only rank 0 prints. */
#pragma once

#include "app/options.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/team.h"

/* What main hands to a command. */
typedef struct {
  const Options *options;
  const Team *team;
  Log *log;
  Stopwatch *watch;
  const char *command_line; /* as it could be typed again */
} Invocation;

Status command_solve(const Invocation *call);
Status command_check(const Invocation *call);
Status command_compare(const Invocation *call);
Status command_converge(const Invocation *call);
Status command_explain(const Invocation *call);
Status command_lab(const Invocation *call);
Status command_devices(const Invocation *call);
