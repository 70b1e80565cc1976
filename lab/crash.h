/* On a CPU device a kernel runs inside our own process, so its faults are ours. While a guard is up, they end
 * the process with a message and EXIT_CHECK. */
#pragma once

#include <signal.h>
#include <stdbool.h>

enum { CRASH_SIGNAL_COUNT = 6 };

typedef struct {
  bool is_up;
  struct sigaction before[CRASH_SIGNAL_COUNT];
} CrashGuard;

void crash_guard_raise(CrashGuard *guard);

/* Harmless on {0}: use it with SCOPED. */
void crash_guard_lower(CrashGuard *guard);
