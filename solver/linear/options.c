#include "solver/linear/options.h"

#include "common/text.h"

#include <glib.h>
#include <string.h>

/* PETSc takes the names of options in any letter case. */
static bool matches(const char *pattern, const char *text) {
  return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static const struct {
  const char *names, *reason;
} LEFT_OUT[] = {
    {"pc_factor_in_place$", "the iteration still needs the matrix after it is factorised"},
    {"^ksp_(converged_(use_|maxits|neg_curve)|min_it$)",
     "the true residual decides when a solve ends; see -ksp_rtol and -ksp_atol"},
    {"^ksp_(constant_null_space|view_(rhs|solution|final_residual)$)",
     "PETSc solves only for corrections, of a system whose level is set; <output><matrix> writes "
     "the system"},
    {"^snes_(stol|divergence_tolerance|convergence_test|force_iteration|max_funcs)$",
     "the balance of the flows and the size of the update decide when an iteration ends; see -snes_rtol, "
     "-snes_atol and -snes_max_it"},
    {"^snes_(lag_|mf|fd|ksp_ew)",
     "the Jacobian is exact, is kept while it serves, and each step is solved as well as it needs"}};

static const char *why_left_out(const char *name) {
  for (int i = 0; i < COUNT_OF(LEFT_OUT); i++)
    if (matches(LEFT_OUT[i].names, name)) return LEFT_OUT[i].reason;
  return NULL;
}

static Status read_tolerance(const char *name, const char *value, double limit, double *tolerance) {
  char *end = NULL;
  *tolerance = value ? g_ascii_strtod(value, &end) : -1;
  if (end != value && !*end && *tolerance >= 0 && *tolerance < limit) return OK;
  return fail(EXIT_INPUT, "the solver option -%s needs a number that is at least 0%s, not \"%s\"", name,
              limit == 1 ? " and below 1" : "", value ? value : "");
}

Status solver_options_read(const char *user, Log *log, SolverOptions *read) {
  const char *environment = getenv("PETSC_OPTIONS");
  if (environment && matches("-\\w*(ksp|pc|snes)_", environment))
    log_warning(log,
                "solver options in PETSC_OPTIONS are not read; give them after -- or in <solver options>");

  /* Nothing has asked for any of them yet, so PETSc lists them all as left over. */
  SCOPED(solver_options_destroy) PetscOptions options = NULL;
  PetscInt count;
  char **names, **values;
  TRY(solver_options_create("", user, &options));
  TRY_PETSC(PetscOptionsLeftGet(options, &count, &names, &values));
  Text passed[2] = {0};
  OptionGroup *groups[] = {&read->linear, &read->nonlinear};
  *read = (SolverOptions){.given = user};
  for (int g = 0; g < 2; g++) text_add(&passed[g], " "), groups[g]->rtol = groups[g]->atol = -1;
  Status status = OK;
  for (PetscInt i = 0; i < count && !status; i++) {
    const char *name = names[i], *value = values[i], *reason = why_left_out(name);
    const int g = matches("^(snes|npc)_", name);
    if (reason) {
      log_warning(log, "the option -%s is left out: %s", name, reason);
    } else if (matches("^(ksp|snes)_rtol$", name)) {
      status = read_tolerance(name, value, 1, &groups[g]->rtol);
    } else if (matches("^(ksp|snes)_atol$", name)) {
      status = read_tolerance(name, value, INFINITY, &groups[g]->atol);
    } else {
      text_add(&passed[g], value && strchr(value, ' ') ? "-%s \"%s\" " : "-%s %s ", name, value ? value : "");
      groups[g]->has_any = true;
      groups[g]->picks_method |= matches("^((ksp|snes)_(type|max_it)|pc_|sub_)", name);
      read->names_multigrid |= value && matches("pc_type$", name) && strcmp(value, "prismfem") == 0;
      read->picks_line_search |= matches("^snes_(type|linesearch_(?!monitor))", name);
    }
  }
  for (int g = 0; g < 2; g++) groups[g]->passed = passed[g].data;
  free(petsc_check(PetscOptionsLeftRestore(options, &count, &names, &values)));
  return status;
}

Status solver_options_create(const char *defaults, const char *user, PetscOptions *options) {
  TRY_PETSC(PetscOptionsCreate(options));
  TRY_PETSC(PetscOptionsInsertString(*options, defaults));
  return solver_options_blame(PetscOptionsInsertString(*options, user), user);
}

void solver_options_destroy(PetscOptions *options) {
  if (*options) free(petsc_check(PetscOptionsDestroy(options)));
}

Status solver_options_enter(PetscOptions options, PetscOptions *in_force) {
  TRY_PETSC(PetscOptionsPush(options));
  *in_force = options;
  return OK;
}

void solver_options_leave(PetscOptions *in_force) {
  if (TAKE(*in_force)) free(petsc_check(PetscOptionsPop()));
}

Status solver_options_warn_unused(PetscOptions options, const char *user, Log *log) {
  PetscInt count;
  char **names, **values;
  TRY_PETSC(PetscOptionsLeftGet(options, &count, &names, &values));
  for (PetscInt i = 0; i < count; i++) {
    PetscBool used_globally;
    TRY_PETSC(PetscOptionsUsed(NULL, names[i], &used_globally));
    SCRATCH char *word = text_format(" -%s ", names[i]);
    if (strcasestr(user, word) && !used_globally)
      log_warning(log, "the solver did not use the option -%s; check its spelling and prefix", names[i]);
  }
  return petsc_check(PetscOptionsLeftRestore(options, &count, &names, &values));
}

Status solver_options_blame(PetscErrorCode code, const char *user) {
  if (!code || !*user || code == PETSC_ERR_MEM) return petsc_check(code);
  return fail(EXIT_INPUT, "the solver options \"%s\" do not work; correct or remove them. PETSc failed: %s",
              user, petsc_cause(code));
}
