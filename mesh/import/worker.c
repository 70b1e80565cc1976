#include "mesh/import/worker.h"

#include "common/memory.h"
#include "common/text.h"
#include "mesh/import/protocol.h"

#include <errno.h>
#include <glib.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void answer_free(Answer *answer) {
  mapping_close(&answer->mapping);
  free(answer->warnings);
  *answer = (Answer){0};
}

Status worker_find(char **path) {
  const char *given = getenv("PRISMFEM_GMSH");
  if (given && *given) {
    if (access(given, X_OK) != 0)
      return fail(EXIT_INPUT, "PRISMFEM_GMSH names %s, which cannot be run: %s; correct or unset it", given,
                  strerror(errno));
    *path = text_format("%s", given);
    return OK;
  }
  SCRATCH char *self = g_file_read_link("/proc/self/exe", NULL),
               *folder = g_path_get_dirname(self ? self : "/");
  static const char *const PLACES[] = {"", "/../libexec/prismfem"};
  for (int i = 0; i < COUNT_OF(PLACES); i++) {
    *path = text_format("%s%s/prismfem-gmsh", folder, PLACES[i]);
    if (access(*path, X_OK) == 0) return OK;
    free(TAKE(*path));
  }
  return fail(EXIT_INPUT,
              "the program prismfem-gmsh is neither in %s nor in %s%s; build or install prismfem again, "
              "or set PRISMFEM_GMSH to its path",
              folder, folder, PLACES[1]);
}

/* Starts the program with its answer and its report going to those descriptors, and waits for its end, which
 * `ending` describes as waitpid does. These flags let GLib use posix_spawn; a fork is unsafe under some MPI
 * libraries. */
static Status run(const char *program, char *const *job, int sizes, int answer, int report, int *ending) {
  const GSpawnFlags flags =
      G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_STDOUT_TO_DEV_NULL;
  SCRATCH char *parent = text_format("%d", (int)getpid());
  const size_t count = g_strv_length((char **)job);
  SCRATCH const char **arguments = NEW(const char *, count + 4);
  const bool sized = sizes >= 0;
  arguments[0] = program;
  arguments[1] = parent;
  arguments[2] = "sized";
  memcpy(arguments + 2 + sized, job, count * sizeof *job);
  GPid child = 0;
  g_autoptr(GError) error = NULL;
  if (!g_spawn_async_with_pipes_and_fds(NULL, arguments, NULL, flags, NULL, NULL, -1, -1, report,
                                        (int[]){answer, sizes}, (int[]){ANSWER_DESCRIPTOR, SIZES_DESCRIPTOR},
                                        1 + sized, &child, NULL, NULL, NULL, &error))
    return fail(EXIT_RESOURCES, "cannot start %s: %s", program, error->message);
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
  if (signal_number == SIGINT || signal_number == SIGTERM)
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
  return worker_run_sized(job, -1, name, answer);
}

Status worker_run_sized(char *const *job, int sizes, const char *name, Answer *answer) {
  SCOPED(descriptor_close) const int answer_file = memfd_create("answer", MFD_CLOEXEC);
  SCOPED(descriptor_close) const int report_file = memfd_create("report", MFD_CLOEXEC);
  if (answer_file < 0 || report_file < 0)
    return fail(EXIT_RESOURCES, "cannot start Gmsh: %s", strerror(errno));
  int ending = 0;
  SCRATCH char *program = NULL;
  TRY(worker_find(&program));
  TRY(run(program, job, sizes, answer_file, report_file, &ending));
  SCOPED(mapping_close) Bytes report = {0};
  TRY(mapping_of_descriptor(report_file, name, &report));
  if (ending != 0 || bytes_from(report, REPORT_DONE).size == 0) return explain_failure(report, ending, name);
  TRY(mapping_of_descriptor(answer_file, name, &answer->mapping));
  answer->content = answer->mapping;
  answer->warnings = collect(report, REPORT_WARNING, "\n");
  return OK;
}
