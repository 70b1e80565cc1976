/* The times that steps must land on: output times, jumps in the data, and the end. */
#pragma once

#include "common/formula/jumps.h"
#include "common/problem/problem.h"

typedef struct {
  double start, end, interval;
  Switches *switches;
} Schedule;

typedef struct {
  double time;
  bool is_output, is_jump;
} Stop;

Schedule schedule_create(const Problem *problem, const double *slots);
void schedule_free(Schedule *schedule);

/* The first stop after `time`, for steps of about `step`. */
Stop schedule_next(const Schedule *schedule, double time, double step);
