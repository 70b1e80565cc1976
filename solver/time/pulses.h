/* Whether the steps of a run resolved its data. They land on every jump that depends on t alone, but may pass
 * over a smooth pulse, or one whose times vary from place to place. */
#pragma once

#include "common/log.h"
#include "common/problem/problem.h"
#include "mesh/sample/sample.h"

/* `times` is [count], from the start to the end. Every rank finds the same, without messages. */
void warn_of_missed_pulses(const Problem *problem, const State *start, const double *times, int count,
                           Log *log);
