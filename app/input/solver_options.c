#include "app/input/solver_options.h"

#include "app/input/name_list.h"
#include "common/memory.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

#define CURE "; give it on the command line, after --"

static const char *const PREFIXES[] = {"-ksp_",       "-pc_",          "-sub_",         "-snes_",
                                       "-npc_",       "-mg_",          "-fieldsplit_",  "-redundant_",
                                       "-mat_mumps_", "-mat_superlu_", "-mat_umfpack_", "-mat_cholmod_",
                                       "-mat_klu_"};

/* Parts of the options, and of the values, that reach outside the solver. */
static const char *const FORBIDDEN[] = {"python", "matlab", "dll",  "file",   "load", "save",   "dump",
                                        "write",  "draw",   "_dir", "tmpdir", "path", "prefix", "ooc",
                                        "saws",   "socket", "_lg",  "plot",   "vtk"};

/* The value of such an option names a viewer, and through it a file. */
static const char *const VIEWERS[] = {"view", "monitor", "converged_reason", "converged_rate"};

static bool contains_any(const char *word, const char *const *parts, int count) {
  for (int i = 0; i < count; i++)
    if (strcasestr(word, parts[i])) return true;
  return false;
}

static bool is_plain(const char *word) {
  for (const char *c = word; *c; c++)
    if (!isalnum((unsigned char)*c) && !strchr("_.,+-", *c)) return false;
  return !contains_any(word, FORBIDDEN, COUNT_OF(FORBIDDEN));
}

static Status check_option(const char *option, const char *value, Place place) {
  bool known = false;
  for (int i = 0; i < COUNT_OF(PREFIXES); i++)
    known |= strncasecmp(option, PREFIXES[i], strlen(PREFIXES[i])) == 0;
  if (!known)
    return fail_at(place,
                   "\"%s\" is not allowed in a problem file, which takes only solver options such as "
                   "-ksp_type, -pc_type and -snes_rtol" CURE,
                   option);
  if (is_plain(option) && (!value || (is_plain(value) && !contains_any(option, VIEWERS, COUNT_OF(VIEWERS)))))
    return OK;
  return fail_at(place,
                 "\"%s%s%s\" is not allowed in a problem file, since it could load code or name a file" CURE,
                 option, value ? " " : "", value ? value : "");
}

/* As PETSc tells them apart: -1e-3 is a value. */
static bool is_option(const char *word) {
  return word[0] == '-' && !isdigit((unsigned char)word[1]) && word[1] != '.';
}

Status solver_options_check(const char *options, Place place) {
  SCOPED(name_list_free) NameList words = name_list_split(options, " \t\n\r");
  for (int i = 0; i < words.count; i++) {
    const char *option = words.names[i];
    const char *value = i + 1 < words.count && !is_option(words.names[i + 1]) ? words.names[++i] : NULL;
    TRY(check_option(option, value, place));
  }
  return OK;
}
