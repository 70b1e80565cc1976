/* prismfem-gmsh: does one job with Gmsh on behalf of prismfem. */
#include "mesh/gmsh/session.h"
#include "mesh/import/protocol.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

static int integer(const char *word) { return (int)strtol(word, NULL, 10); }
static double real(const char *word) { return strtod(word, NULL); }

/* Makes this process end with its parent, and says whether that is still alive. A hang-up is left to the
 * parent, which may ignore it, as under nohup. A crash is an ordinary error, and leaves no core. */
static bool follow_parent(const char *parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  signal(SIGHUP, SIG_IGN);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  return getppid() == integer(parent);
}

static void do_job(const char *job, char **words, int count, bool sized, FILE *answer) {
  const bool is_script = strcmp(job, "script") == 0;
  session_start(words + 3, is_script ? (count - 3) / 2 : 0);
  SCOPED(mapping_close) Bytes file = {0};
  double scale = 1;
  if (strcmp(job, "grid") == 0) {
    model_from_grid(integer(words[0]), integer(words[1]));
  } else if (strcmp(job, "box") == 0) {
    model_from_box((double[]){real(words[0]), real(words[1]), real(words[2])}, words[3]);
    model_mesh(1, sized, scale);
  } else if (is_script) {
    if (sized) guards_drop_constraints();
    model_from_script(words[0]);
    if (integer(words[2])) scale = session_option("Mesh.ScalingFactor");
    model_mesh(integer(words[1]), sized, scale);
  } else if (strcmp(job, "cad") == 0) {
    model_from_cad(words[0], words[1], integer(words[2]), real(words[4]), real(words[5]));
    scale = 1 / real(words[4]);
    model_mesh(integer(words[3]), sized, scale);
  } else if (strcmp(job, "med") == 0) {
    model_from_med(words[0]);
  } else {
    model_from_mesh(words[0], &file);
  }
  if (strcmp(job, "view") == 0) write_view(answer, words[1]);
  write_mesh(answer, file, scale);
}

static bool is_complete(const char *job, int word_count) {
  static const struct {
    const char *name;
    int word_count;
  } JOBS[] = {{"grid", 2}, {"box", 4}, {"script", 3}, {"cad", 6}, {"med", 1}, {"mesh", 1}, {"view", 2}};
  for (int j = 0; j < COUNT_OF(JOBS); j++)
    if (strcmp(job, JOBS[j].name) == 0) return word_count >= JOBS[j].word_count;
  return false;
}

int main(int count, char **arguments) {
  const bool sized = count > 2 && strcmp(arguments[2], "sized") == 0;
  const int first = 3 + sized;
  const bool called =
      count > first && is_complete(arguments[first - 1], count - first) && follow_parent(arguments[1]);
  FILE *answer = called ? fdopen(ANSWER_DESCRIPTOR, "wb") : NULL;
  if (!answer) {
    fputs("prismfem-gmsh is a part of prismfem, and not for running by hand\n", stderr);
    return EXIT_INPUT;
  }
  do_job(arguments[first - 1], arguments + first, count - first, sized, answer);
  if (ferror(answer) || fclose(answer) != 0)
    session_refuse("there is no room in memory for its mesh; use a coarser one");
  fputs("\n" REPORT_DONE "\n", stderr);
  _exit(0); /* taking Gmsh's model apart would only cost time */
}
