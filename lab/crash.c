#include "lab/crash.h"

#include "common/last_words.h"
#include "common/memory.h"

#include <signal.h>

static void report_crash(UNUSED int signal_number) {
  die(EXIT_CHECK,
      "prismfem: your kernel crashed, most likely through an index out of bounds or an integer division by "
      "zero; to find the line, put `oclgrind` before this command and add --size 64");
}

void crash_blame_kernel(void) {
  const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGABRT};
  const struct sigaction action = {.sa_handler = report_crash};
  for (int i = 0; i < COUNT_OF(signals); i++) sigaction(signals[i], &action, NULL);
}
