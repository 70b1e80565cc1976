/* The times that steps must land on: output times, jumps in the data, and the end. */
#pragma once

#include "common/formula/jumps.h"
#include "common/log.h"
#include "common/problem/problem.h"

typedef struct {
  double time;
  bool is_output, is_jump;
} Stop;

typedef struct {
  double start, end;
  const Problem *problem;
  Log *log;
  Switches *switches;
  Stop next; /* the one last found */
} Schedule;

Schedule schedule_create(const Problem *problem, const double *slots, Log *log);
void schedule_free(Schedule *schedule);

/* The first stop after `time`, which must not go back from one call to the next. */
Stop schedule_next(Schedule *schedule, double time);

/* Refuses data that jump too often for any run to land on each jump. It takes a moment at most. */
Status schedule_check(const Problem *problem, const double *slots);
