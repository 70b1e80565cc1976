#include "lab/crash.h"

#include "common/status.h"

#include <unistd.h>

static const int SIGNALS[CRASH_SIGNAL_COUNT] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};

static void report_crash(int signal_number) {
  static const char message[] =
      "prismfem: your kernel crashed, most likely through an index out of bounds or an integer division by "
      "zero; to find the line, put `oclgrind` before this command and add --size 64\n";
  (void)signal_number;
  (void)!write(STDERR_FILENO, message, sizeof message - 1);
  _exit(EXIT_CHECK);
}

void crash_guard_raise(CrashGuard *guard) {
  const struct sigaction action = {.sa_handler = report_crash};
  for (int i = 0; i < CRASH_SIGNAL_COUNT; i++) sigaction(SIGNALS[i], &action, &guard->before[i]);
  guard->is_up = true;
}

void crash_guard_lower(CrashGuard *guard) {
  for (int i = 0; guard->is_up && i < CRASH_SIGNAL_COUNT; i++) sigaction(SIGNALS[i], &guard->before[i], NULL);
  guard->is_up = false;
}
