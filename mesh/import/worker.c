#include "mesh/import/worker.h"

#include "common/memory.h"
#include "common/text.h"
#include "mesh/import/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void answer_free(Answer *answer) {
  mapping_close(&answer->mapping);
  free(answer->warnings);
  *answer = (Answer){0};
}

Status worker_find(char path[PATH_MAX]) {
  const char *given = getenv("PRISMFEM_GMSH");
  if (given && *given) {
    if (access(given, X_OK) != 0)
      return fail(EXIT_INPUT, "PRISMFEM_GMSH names %s, which cannot be run: %s; correct or unset it", given,
                  strerror(errno));
    snprintf(path, PATH_MAX, "%s", given);
    return OK;
  }
  char folder[PATH_MAX] = "";
  char *slash = readlink("/proc/self/exe", folder, sizeof folder - 1) > 0 ? strrchr(folder, '/') : NULL;
  if (slash) *slash = '\0';
  static const char *const PLACES[] = {"", "/../libexec/prismfem"};
  for (int i = 0; i < COUNT_OF(PLACES); i++) {
    if (snprintf(path, PATH_MAX, "%s%s/prismfem-gmsh", folder, PLACES[i]) < PATH_MAX &&
        access(path, X_OK) == 0)
      return OK;
  }
  return fail(EXIT_INPUT,
              "the program prismfem-gmsh is neither in %s nor in %s%s; build or install prismfem again, "
              "or set PRISMFEM_GMSH to its path",
              folder, folder, PLACES[1]);
}

/* A file in memory, with a descriptor above those that the child's are copied to. */
static int memory_file(void) {
  SCOPED(descriptor_close) const int low = memfd_create("prismfem-gmsh", MFD_CLOEXEC);
  return low < 0 ? -1 : fcntl(low, F_DUPFD_CLOEXEC, ANSWER_DESCRIPTOR + 1);
}

/* Returns an error number. */
static int spawn(char *const *arguments, int answer, int report, pid_t *child) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, report, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, answer, ANSWER_DESCRIPTOR);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error = posix_spawn(child, arguments[0], &files, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

/* `ending` is as waitpid gives it. */
static Status run(char *program, char *const *job, int answer, int report, int *ending) {
  SCRATCH char *parent = text_format("%d", (int)getpid());
  size_t count = 0;
  while (job[count]) count++;
  SCRATCH char **arguments = NEW(char *, count + 3);
  arguments[0] = program;
  arguments[1] = parent;
  memcpy(arguments + 2, job, count * sizeof *job);
  pid_t child = 0;
  const int error = spawn(arguments, answer, report, &child);
  if (error) return fail(EXIT_RESOURCES, "cannot start %s: %s", program, strerror(error));
  while (waitpid(child, ending, 0) < 0 && errno == EINTR) continue;
  return OK;
}

/* The first few distinct lines that have a prefix, without it and joined by `separator`; null for none. */
static char *collect(Bytes report, const char *prefix, const char *separator) {
  enum { MOST_LINES = 3 };
  Text lines = {0};
  for (int count = 0; report.size > 0 && count < MOST_LINES;) {
    const bool wanted = bytes_start_with(report, prefix);
    SCRATCH char *line = bytes_take_line(&report);
    if (!wanted || strlen(line) <= strlen(prefix)) continue;
    const char *text = line + strlen(prefix);
    if (strncmp(text, "-----", 5) == 0) break; /* Gmsh's summary of what it has said */
    if (!lines.data || !strstr(lines.data, text)) text_add(&lines, "%s%s", count++ ? separator : "", text);
  }
  return lines.data;
}

static Status explain_failure(Bytes report, int ending, const char *name) {
  const Place place = {name, 0};
  const int signal_number = WIFSIGNALED(ending) ? WTERMSIG(ending) : 0;
  if (signal_number == SIGINT || signal_number == SIGTERM || signal_number == SIGHUP)
    return fail(EXIT_SIGNAL + signal_number, "%s: interrupted while Gmsh was at work", name);
  if (signal_number == SIGKILL || bytes_from(report, "std::bad_alloc").size > 0)
    return fail(EXIT_RESOURCES, "%s: Gmsh ran out of memory or was killed; use a coarser mesh", name);
  SCRATCH char *refusal = collect(report, REPORT_REFUSAL, "; ");
  if (refusal) return fail_at(place, "%s", refusal);
  SCRATCH char *errors = collect(report, REPORT_ERROR, "; ");
  if (errors)
    return fail_at(place, "Gmsh %s: %s", signal_number ? "crashed after it reported" : "reports", errors);
  SCRATCH char *words = collect(report, "", "; ");
  if (!signal_number && WEXITSTATUS(ending) == 0)
    return fail_at(place, "Gmsh exited before it had a mesh; if the script has an Exit command, remove it");
  return fail_at(place,
                 "Gmsh crashed (%s%s%s); the file is damaged or its geometry is invalid, so check it in Gmsh",
                 signal_number ? strsignal(signal_number) : "it ended with an error", words ? ": " : "",
                 words ? words : "");
}

Status worker_run(char *const *job, const char *name, Answer *answer) {
  SCOPED(descriptor_close) const int answer_file = memory_file();
  SCOPED(descriptor_close) const int report_file = memory_file();
  if (answer_file < 0 || report_file < 0)
    return fail(EXIT_RESOURCES, "cannot start Gmsh: %s", strerror(errno));
  int ending = 0;
  char program[PATH_MAX] = "";
  TRY(worker_find(program));
  TRY(run(program, job, answer_file, report_file, &ending));
  SCOPED(mapping_close) Bytes report = {0};
  TRY(mapping_of_descriptor(report_file, name, &report));
  if (ending != 0 || bytes_from(report, REPORT_DONE).size == 0) return explain_failure(report, ending, name);
  TRY(mapping_of_descriptor(answer_file, name, &answer->mapping));
  answer->content = answer->mapping;
  answer->warnings = collect(report, REPORT_WARNING, "\n");
  return OK;
}
