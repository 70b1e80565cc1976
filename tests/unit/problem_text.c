#include "tests/unit/problem_text.h"

#include "app/input/formula_parser.h"
#include "common/file.h"
#include "tests/unit/unit.h"

#include <ftw.h>
#include <string.h>
#include <unistd.h>

const Formula *parse_text(FormulaPool *pool, const char *text) {
  const Formula *formula = NULL;
  assert_ok(formula_parse(&(Vocabulary){.pool = pool}, text, (Place){"formula", 1}, &formula));
  return formula;
}

int enter_temporary_folder(void **fixture) {
  const char *temporary = getenv("TMPDIR");
  *fixture = text_format("%s/prismfem-input-XXXXXX", temporary ? temporary : "/tmp");
  return mkdtemp(*fixture) ? chdir(*fixture) : -1;
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *facts,
                        __attribute__((unused)) int kind, __attribute__((unused)) struct FTW *walk) {
  return remove(path);
}

int leave_temporary_folder(void **fixture) {
  SCRATCH char *folder = *fixture;
  return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void save_bytes(const char *path, const void *bytes, size_t size) {
  SCOPED(draft_discard) Draft draft = {0};
  assert_ok(draft_open(&draft, path));
  fwrite(bytes, 1, size, draft.stream);
  assert_ok(draft_commit(&draft));
}

void save_text(const char *path, const char *text) { save_bytes(path, text, strlen(text)); }

Status reread_problem(const char *path, const char *setting, Problem **problem) {
  SCOPED(log_free) Log log = {.silent = true};
  problem_destroy(problem);
  return problem_read(path, &setting, setting != NULL, &log, problem);
}

Status read_body(const char *body, Problem **problem) {
  SCRATCH char *text =
      text_format("<problem>%s\n%s\n</problem>\n", strstr(body, "<mesh") ? "" : "<mesh><box/></mesh>", body);
  save_text("case.xml", text);
  return reread_problem("case.xml", NULL, problem);
}
