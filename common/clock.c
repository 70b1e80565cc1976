#include "common/clock.h"

#include <time.h>

double clock_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

const char *stage_name(Stage stage) {
  static const char *const names[] = {"startup", "mesh", "pattern", "compile", "system", "solve", "output"};
  return names[stage];
}

Stopwatch stopwatch_start(void) { return (Stopwatch){.current = STAGE_STARTUP, .since = clock_now()}; }

Stage stopwatch_enter(Stopwatch *watch, Stage stage) {
  const Stage left = watch->current;
  const double now = clock_now();
  watch->seconds[left] += now - watch->since;
  watch->since = now;
  watch->current = stage;
  return left;
}
