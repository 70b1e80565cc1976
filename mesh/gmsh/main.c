/* prismfem-gmsh: does one job with Gmsh on behalf of prismfem. */
#include "mesh/gmsh/session.h"
#include "mesh/import/protocol.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static int integer(const char *word) { return (int)strtol(word, NULL, 10); }

/* Makes this process end with its parent, and says whether that is still alive. A hang-up is left to the
 * parent, which may ignore it, as under nohup. A crash is an ordinary error, and leaves no core. */
static bool follow_parent(const char *parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  signal(SIGHUP, SIG_IGN);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  return getppid() == integer(parent);
}

static void do_job(const char *job, char **words, int count, FILE *answer) {
  const bool is_script = strcmp(job, "script") == 0, is_grid = strcmp(job, "grid") == 0;
  session_start(words + 3, is_script ? (count - 3) / 2 : 0);
  SCOPED(mapping_close) Bytes file = {0};
  if (is_grid)
    model_from_grid(integer(words[0]), integer(words[1]));
  else if (is_script)
    model_from_script(words[0], integer(words[1]));
  else
    model_from_mesh(words[0], &file);
  if (strcmp(job, "view") == 0) write_view(answer, words[1]);
  write_mesh(answer, file, is_script && integer(words[2]) ? session_option("Mesh.ScalingFactor") : 1);
}

int main(int count, char **arguments) {
  const char *job = count > 2 ? arguments[2] : "";
  const int word_count = strcmp(job, "script") == 0 ? 3 : strcmp(job, "mesh") == 0 ? 1 : 2;
  const bool called = count >= 3 + word_count && follow_parent(arguments[1]);
  FILE *answer = called ? fdopen(ANSWER_DESCRIPTOR, "wb") : NULL;
  if (!answer) {
    fputs("prismfem-gmsh is a part of prismfem, and not for running by hand\n", stderr);
    return EXIT_INPUT;
  }
  do_job(job, arguments + 3, count - 3, answer);
  if (ferror(answer) || fclose(answer) != 0)
    session_refuse("there is no room in memory for its mesh; use a coarser one");
  fputs("\n" REPORT_DONE "\n", stderr);
  _exit(0); /* taking Gmsh's model apart would only cost time */
}
