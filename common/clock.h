/* Wall time, and its division among the stages of a run. */
#pragma once

typedef enum {
  STAGE_STARTUP,
  STAGE_MESH,
  STAGE_PATTERN,
  STAGE_COMPILE,
  STAGE_SYSTEM,
  STAGE_SOLVE,
  STAGE_OUTPUT,
  STAGE_COUNT
} Stage;

/* Every moment belongs to exactly one stage, so the stages add up to the total. */
typedef struct {
  double seconds[STAGE_COUNT];
  Stage current;
  double since;
} Stopwatch;

/* Seconds since some fixed moment. */
double clock_now(void);

const char *stage_name(Stage stage);
Stopwatch stopwatch_start(void);

/* Books the time so far and returns the stage that was left, for going back to it. */
Stage stopwatch_enter(Stopwatch *watch, Stage stage);
