#include "app/run/child.h"

#include "app/text/document.h"
#include "common/memory.h"

#include <glib.h>
#include <math.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static const char MARK[] = "PRISMFEM_IS_CHILD";

bool child_heed_parent(void) {
  if (!getenv(MARK)) return false;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  return true;
}

NameList child_command(const Options *options, const char *command, const char *problem_path) {
  NameList words = {0};
  name_list_add(&words, "%s", command), name_list_add(&words, "%s", problem_path);
  for (int i = 0; i < options->settings.count; i++)
    name_list_add(&words, "--set=%s", options->settings.list[i]);
  if (options->no_cache) name_list_add(&words, "--no-cache");
  return words;
}

void child_add_sampling(NameList *words, const Options *options, double usual_limit, double share) {
  const Sampling sampling = options_sampling(options, usual_limit);
  if (options->quiet) name_list_add(words, "--quiet");
  if (sampling.repeat > 0)
    name_list_add(words, "--repeat=%d", sampling.repeat);
  else
    name_list_add(words, "--time-limit=%.0f", ceil(share * sampling.time_limit));
}

static Status judge(int ending, const json_t *document) {
  if (WIFSIGNALED(ending))
    return fail(EXIT_SIGNAL + WTERMSIG(ending), "a process of prismfem was ended by a signal: %s",
                strsignal(WTERMSIG(ending)));
  const char *error = document_text_at(document, "error");
  if (WEXITSTATUS(ending) != 0)
    return fail(WEXITSTATUS(ending), "%s", *error ? error : "a process of prismfem failed without a message");
  return document ? OK : fail(EXIT_DEVICE, "something else, such as a driver, wrote into its results");
}

/* These flags let GLib use posix_spawn, whose cost does not grow with our own memory as a fork's does. */
Status child_run(const Invocation *call, const NameList *words, bool speaks, json_t **document,
                 double *seconds) {
  const Options *options = call->options;
  SCRATCH char *program = g_file_read_link("/proc/self/exe", NULL), *printed = NULL;
  SCRATCH char **arguments = NEW(char *, words->count + options->petsc_count + 5);
  char **next = arguments;
  *next++ = program ? program : "prismfem";
  for (int i = 0; i < words->count; i++) *next++ = words->names[i];
  *next++ = "--json", *next++ = "--no-files";
  if (options->petsc_count > 0) *next++ = "--";
  for (int i = 0; i < options->petsc_count; i++) *next++ = options->petsc_options[i];

  const GSpawnFlags flags = G_SPAWN_LEAVE_DESCRIPTORS_OPEN | (speaks ? 0 : G_SPAWN_STDERR_TO_DEV_NULL);
  g_autoptr(GError) error = NULL;
  g_auto(GStrv) environment = g_environ_setenv(g_strdupv(call->environment), MARK, "1", true);
  int ending = 0;
  const double start = clock_now();
  if (!g_spawn_sync(NULL, arguments, environment, flags, NULL, NULL, &printed, NULL, &ending, &error))
    return fail(EXIT_RESOURCES, "cannot start %s: %s", arguments[0], error->message);
  *seconds = clock_now() - start;
  *document = json_loads(printed, 0, NULL);
  return judge(ending, *document);
}
