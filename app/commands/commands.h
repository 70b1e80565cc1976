/* The commands, each in a file or a folder here. All are collective, and only rank 0 prints. */
#pragma once

#include "app/run/invocation.h"

Status command_solve(const Invocation *call);
Status command_check(const Invocation *call);
Status command_compare(const Invocation *call);
Status command_converge(const Invocation *call);
Status command_explain(const Invocation *call);
Status command_lab(const Invocation *call);
Status command_study(const Invocation *call);
Status command_devices(const Invocation *call);
