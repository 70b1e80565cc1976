#include "device/driver_crash.h"

#include "common/last_words.h"
#include "common/memory.h"
#include "common/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <glib.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const int SIGNALS[] = {SIGABRT, SIGBUS, SIGSEGV, SIGILL};

/* A signal handler takes no arguments of ours. These are written once, before it is installed. */
static struct sigaction displaced[COUNT_OF(SIGNALS)];
static char pocl_message[1024];

char *pocl_cache_cure(void) {
  const char *own = getenv("POCL_CACHE_DIR");
  SCRATCH char *folder = own ? text_format("%s", own) : text_format("%s/pocl", g_get_user_cache_dir());
  return text_format("its cache of kernels is probably damaged, so delete the folder %s and run again",
                     folder);
}

/* PoCL loads kernels on threads of its own, at any launch, so only the stack tells whose crash it is. */
static bool is_inside_pocl(void) {
  void *frames[128];
  const int count = backtrace(frames, COUNT_OF(frames));
  for (int i = 0; i < count; i++) {
    Dl_info found;
    if (dladdr(frames[i], &found) && strstr(found.dli_fname, "libpocl")) return true;
  }
  return false;
}

static void explain_crash(int signal_number) {
  if (errno == ENOMEM) memory_ran_out("in a library");
  if (is_inside_pocl()) die(EXIT_DEVICE, pocl_message);
  for (int i = 0; i < COUNT_OF(SIGNALS); i++) sigaction(SIGNALS[i], &displaced[i], NULL);
  raise(signal_number);
}

static void prepare(void) {
  SCRATCH char *cure = pocl_cache_cure();
  snprintf(pocl_message, sizeof pocl_message, "prismfem: the OpenCL driver PoCL crashed; %s", cure);
  is_inside_pocl(); /* the first backtrace loads a library, which a handler must not */
  for (int i = 0; i < COUNT_OF(SIGNALS); i++) sigaction(SIGNALS[i], NULL, &displaced[i]);
}

void driver_crash_watch(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, prepare);
  const struct sigaction action = {.sa_handler = explain_crash};
  for (int i = 0; i < COUNT_OF(SIGNALS); i++) sigaction(SIGNALS[i], &action, NULL);
}

/* This takes the place of the C library's. PoCL asserts in the middle of a build, when LLVM's handler is in
 * force, and after that one `abort` gives ours no turn. */
void assertion_failed(const char *claim, const char *file, unsigned line) __asm__("__assert_fail");

void assertion_failed(const char *claim, const char *file, unsigned line) {
  fprintf(stderr, "%s:%u: the assertion `%s' failed\n", file, line, claim);
  driver_crash_watch();
  abort();
}
