#include "app/run/options.h"

#include "app/input/problem_file.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"

#include <getopt.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>

/* Commands as a set: bit i is COMMANDS[i]. */
enum { SOLVE = 1, CHECK = 2, COMPARE = 4, CONVERGE = 8, EXPLAIN = 16, LAB = 32, STUDY = 64, DEVICES = 128 };
enum {
  READS_PROBLEM = SOLVE | CHECK | COMPARE | CONVERGE | EXPLAIN,
  TIMES = COMPARE | LAB | STUDY,
  WRITES = SOLVE | CONVERGE | TIMES
};
enum { ANY = READS_PROBLEM | TIMES | DEVICES };

static const struct {
  const char *name, *subject, *help;
} COMMANDS[] = {
    {"solve", "FILE", "solve the problem, write its files and check every <expect>"},
    {"check", "FILE", "read problem and mesh; list regions, boundaries and cell quality"},
    {"compare", "FILE", "time the problem under every device, memory model and assembly place"},
    {"converge", "FILE", "solve for each value of --vary; tabulate results and observed orders"},
    {"explain", "FILE", "follow one element through the pipeline"},
    {"lab", "NAME", "score a ladder of kernels: integration, matmul or convolution"},
    {"study", NULL, "compare buffers with SVM in every way, in ten minutes, into one file"},
    {"devices", NULL, "list the OpenCL devices and what they can do"},
};

typedef enum { FLAG, WORD, WORDS, COUNT, INDEX } ValueKind;

typedef struct {
  const char *name, *value;
  size_t offset; /* in Options */
  ValueKind kind;
  unsigned commands;
  const char *help;
} OptionRule;

#define AT(member) offsetof(Options, member)
static const OptionRule RULES[] = {
    {"set", "NAME=FORMULA", AT(settings), WORDS, READS_PROBLEM | STUDY, "override a parameter; repeatable"},
    {"device", "DEVICE", AT(device), WORD, READS_PROBLEM | TIMES,
     "auto, cpu, gpu, A+B, an index or part of a name"},
    {"memory", "MODEL", AT(memory), WORD, READS_PROBLEM | LAB,
     "auto, buffers, mapped, svm-coarse, svm-fine or svm"},
    {"assembly", "PLACE", AT(assembly), WORD, READS_PROBLEM, "auto, host or device"},
    {"solver", "PLACE", AT(solver), WORD, READS_PROBLEM, "auto, host or device; compare also takes both"},
    {"precision", "KIND", AT(precision), WORD, READS_PROBLEM | TIMES, "double or single, for integration"},
    {"out", "DIR", AT(out), WORD, WRITES, "the result folder (default: STEM.out)"},
    {"no-files", NULL, AT(no_files), FLAG, ANY, "write no result files"},
    {"no-cache", NULL, AT(no_cache), FLAG, READS_PROBLEM, "neither read nor write the mesh cache"},
    {"json", NULL, AT(json), FLAG, ANY, "print one JSON document in place of the text"},
    {"quiet", NULL, AT(quiet), FLAG, ANY, "show no progress"},
    {"resume", NULL, AT(resume), FLAG, SOLVE, "solve: continue a transient run from its last checkpoint"},
    {"repeat", "N", AT(repeat), COUNT, TIMES, "compare, lab, study: exactly so many timed runs per row"},
    {"time-limit", "SECONDS", AT(time_limit), COUNT, TIMES,
     "compare, lab, study: or runs for at most so long"},
    {"no-solve", NULL, AT(no_solve), FLAG, COMPARE, "compare: stop once the system is built"},
    {"warm", NULL, AT(warm), FLAG, COMPARE, "compare: time only warm runs, and no fresh processes"},
    {"vary", "NAME=V1,V2,...", AT(vary), WORD, CONVERGE | COMPARE,
     "converge, compare: the parameter and its values"},
    {"merge", NULL, AT(merge), FLAG, COMPARE,
     "compare: join the .json files of several machines, given in place of FILE"},
    {"element", "N", AT(element), INDEX, EXPLAIN, "explain: the element's number"},
    {"equation", "NAME", AT(equation), WORD, EXPLAIN, "explain: the equation to follow"},
    {"kernel", NULL, AT(show_kernel), FLAG, EXPLAIN, "explain: print the OpenCL source"},
    {"kernel", "FILE.cl", AT(kernels), WORDS, LAB, "lab: score your own kernel too; repeatable"},
    {"size", "N", AT(size), INDEX, LAB | STUDY, "lab, study: the size of the lab's problem"},
    {"help", NULL, AT(help), FLAG, ANY, "show this text"},
    {"version", NULL, AT(version), FLAG, ANY, "show the version"},
};

enum { RULE_COUNT = COUNT_OF(RULES), OPERAND = 1, FIRST_RULE = 256 }; /* the last two: what getopt returns */

void options_print_help(void) {
  printf("Usage: prismfem COMMAND [FILE] [OPTIONS] [-- PETSC_OPTIONS]\n\n"
         "Solves m (du/dt + v . grad u) - div(K grad u) + c u = f by finite elements.\n\nCommands:\n");
  for (int i = 0; i < COUNT_OF(COMMANDS); i++)
    printf("  %-8s %-5s %s\n", COMMANDS[i].name, COMMANDS[i].subject ? COMMANDS[i].subject : "",
           COMMANDS[i].help);
  printf("\nOptions:\n");
  for (const OptionRule *rule = RULES; rule < RULES + RULE_COUNT; rule++)
    printf("  --%s %-*s %s\n", rule->name, 20 - (int)strlen(rule->name), rule->value ? rule->value : "",
           rule->help);
  printf("\nExit status: 0 done, 1 a check failed, 2 bad usage or input, 3 device missing or failing,\n"
         "4 no convergence, 5 out of memory or disk, or cannot write.\n");
}

static Status unknown(const char *what, const char *dashes, const char *wrong, const char *const *names,
                      int count) {
  const char *nearest = text_nearest(wrong, names, count);
  SCRATCH char *hint =
      nearest ? text_format("did you mean \"%s%s\"? See", dashes, nearest) : text_format("see");
  return fail(EXIT_INPUT, "unknown %s \"%s%s\"; %s prismfem --help", what, dashes, wrong, hint);
}

static Status unknown_option(const char *argument) {
  const char *names[RULE_COUNT], *bare = argument + strspn(argument, "-");
  for (int i = 0; i < RULE_COUNT; i++) names[i] = RULES[i].name;
  if (argument[1] != '-')
    return fail(EXIT_INPUT,
                "unknown option \"%s\"; ours start with \"--\" (see prismfem --help), and PETSc's "
                "go last, after a lone \"--\"",
                argument);
  SCRATCH char *name = text_format("%.*s", (int)strcspn(bare, "="), bare);
  return unknown("option", "--", name, names, RULE_COUNT);
}

static Status find_command(const char *name, int *index) {
  const char *names[COUNT_OF(COMMANDS)];
  for (*index = 0; *index < COUNT_OF(COMMANDS); ++*index) {
    names[*index] = COMMANDS[*index].name;
    if (strcmp(name, names[*index]) == 0) return OK;
  }
  return unknown("command", "", name, names, COUNT_OF(COMMANDS));
}

static Status misplaced(const OptionRule *rule, const char *command) {
  if (!command) return fail(EXIT_INPUT, "--%s must follow a command; see prismfem --help", rule->name);
  const char *names[COUNT_OF(COMMANDS)];
  int count = 0;
  for (int i = 0; i < COUNT_OF(COMMANDS); i++)
    for (const OptionRule *other = RULES; other < RULES + RULE_COUNT; other++)
      if (strcmp(other->name, rule->name) == 0 && other->commands >> i & 1) names[count++] = COMMANDS[i].name;
  SCOPED(text_free) Text list = {0};
  text_add_names(&list, names, count);
  return fail(EXIT_INPUT, "--%s does not apply to %s; it is for %s", rule->name, command, list.data);
}

static Status store_number(const OptionRule *rule, const char *value, void *target) {
  const long least = rule->offset == AT(element) ? 0 : 1, most = INT32_MAX;
  char *end = NULL;
  const long number = strtol(value, &end, 10);
  if (*end || number < least || number > most)
    return fail(EXIT_INPUT, "--%s needs a whole number from %ld to %ld, not \"%s\"", rule->name, least, most,
                value);
  if (rule->kind == COUNT) *(int *)target = (int)number;
  if (rule->kind == INDEX) *(long *)target = number;
  return OK;
}

static Status wrong_value(const OptionRule *rule) {
  if (!rule->value) return fail(EXIT_INPUT, "--%s takes no value", rule->name);
  return fail(EXIT_INPUT, "--%s needs a value: write --%s %s", rule->name, rule->name, rule->value);
}

static Status store(const OptionRule *rule, const char *value, Options *options) {
  void *target = (char *)options + rule->offset;
  if (rule->kind == FLAG) {
    *(bool *)target = true;
    return OK;
  }
  if (!*value || strncmp(value, "--", 2) == 0) return wrong_value(rule);
  if (strchr(rule->value, '=') && !strchr(value, '='))
    return fail(EXIT_INPUT, "--%s needs %s, not \"%s\"", rule->name, rule->value, value);
  if (rule->kind == COUNT || rule->kind == INDEX) return store_number(rule, value, target);
  Words *words = target;
  *(rule->kind == WORDS ? APPEND(words->list, words->count) : (const char **)target) = value;
  return OK;
}

/* getopt takes the first of two rules with one name, so those for this command lead. It also takes
 * abbreviations, and scripts may rely on those that --memory shares with --merge, and --element with
 * --equation. */
static void list_for_getopt(unsigned command, struct option list[RULE_COUNT + 4]) {
  int count = 0;
  for (int applies = 1; applies >= 0; applies--)
    for (int i = 0; i < RULE_COUNT; i++)
      if (!!(RULES[i].commands & command) == applies)
        list[count++] = (struct option){RULES[i].name, RULES[i].value ? required_argument : no_argument, NULL,
                                        FIRST_RULE + i};
  for (int i = 0; i < RULE_COUNT; i++)
    for (int k = 0; k < 2 && RULES[i].offset == AT(memory); k++)
      list[count++] = (struct option){k ? "me" : "m", required_argument, NULL, FIRST_RULE + i};
  for (int i = 0; i < RULE_COUNT; i++)
    if (RULES[i].offset == AT(element))
      list[count++] = (struct option){"e", required_argument, NULL, FIRST_RULE + i};
  list[count] = (struct option){0};
}

static Status too_many(const char *argument, const Options *options) {
  return fail(EXIT_INPUT, "\"%s\" is one argument too many for %s; see prismfem --help", argument,
              options->command);
}

static Status store_subject(const char *argument, unsigned command, Options *options) {
  if (!options->command)
    return fail(EXIT_INPUT, "the command goes first, before any option; see prismfem --help");
  if ((options->subject && command != COMPARE) || command & (DEVICES | STUDY))
    return too_many(argument, options);
  *APPEND(options->files.list, options->files.count) = argument;
  options->subject = options->files.list[0];
  return OK;
}

static Status check_merge(const Options *options) {
  if (!options->merge) return options->files.count > 1 ? too_many(options->files.list[1], options) : OK;
  if (!options->subject)
    return fail(EXIT_INPUT, "--merge needs files: write prismfem compare --merge A.json B.json");
  const bool measures = options->settings.count || options->device || options->memory || options->assembly ||
                        options->solver || options->precision || options->repeat || options->time_limit ||
                        options->no_solve || options->warm || options->vary || options->petsc_count;
  return measures ? fail(EXIT_INPUT,
                         "--merge measures nothing, so it takes only --out, --no-files, --json and --quiet")
                  : OK;
}

/* `arguments[0]` is the command, or the program when there is none. */
static Status read_options(int count, char **arguments, unsigned command, Options *options) {
  struct option list[RULE_COUNT + 4];
  list_for_getopt(command, list);
  optind = 0;
  for (int at = 1, code; (code = getopt_long(count, arguments, "-:h", list, NULL)) != -1; at = optind) {
    const bool malformed = code == '?' || code == ':';
    if (malformed) code = optopt;
    const OptionRule *rule = code >= FIRST_RULE ? &RULES[code - FIRST_RULE] : NULL;
    if (rule && !(rule->commands & command)) return misplaced(rule, options->command);
    if (malformed) return rule ? wrong_value(rule) : unknown_option(arguments[at]);
    if (code == 'h') options->help = true;
    if (code == OPERAND) TRY(store_subject(optarg, command, options));
    if (rule) TRY(store(rule, optarg, options));
  }
  options->petsc_count = count - optind;
  options->petsc_options = arguments + optind;
  return OK;
}

Status options_parse(int count, char **arguments, Options *options) {
  *options = (Options){.element = -1};
  if (count < 2 || arguments[1][0] == '-') {
    TRY(read_options(count, arguments, DEVICES, options));
    return options->help || options->version ? OK : fail(EXIT_INPUT, "no command given; see prismfem --help");
  }
  int index = 0;
  TRY(find_command(arguments[1], &index));
  const unsigned command = 1U << index;
  options->command = COMMANDS[index].name;
  TRY(read_options(count - 1, arguments + 1, command, options));
  if (options->help || options->version) return OK;
  TRY(check_merge(options));
  if (options->repeat && options->time_limit)
    return fail(EXIT_INPUT, "--repeat fixes the number of runs, so leave out --time-limit");
  if (command == STUDY && options->petsc_count > 0)
    return fail(EXIT_INPUT, "study takes no options for PETSc");
  if (command == LAB && !options->subject)
    return fail(EXIT_INPUT, "lab needs a name: integration, matmul or convolution");
  if (command & READS_PROBLEM && !options->subject)
    return fail(EXIT_INPUT, "%s needs a problem file: write prismfem %s FILE", options->command,
                options->command);
  if (command == CONVERGE && !options->vary)
    return fail(EXIT_INPUT, "converge needs a parameter and its values: add --vary NAME=V1,V2,...");
  if (options->resume && options->no_files)
    return fail(EXIT_INPUT, "--resume continues the files in the result folder; leave out --no-files");
  return OK;
}

bool options_ask_for_json(int count, char **arguments) {
  for (int i = 1; i < count && strcmp(arguments[i], "--") != 0; i++) /* getopt takes abbreviations too */
    if (g_str_has_prefix(arguments[i], "--j") && g_str_has_prefix("--json", arguments[i])) return true;
  return false;
}

void options_free(Options *options) {
  FREE(TAKE(options->settings.list), TAKE(options->kernels.list), TAKE(options->files.list));
}

Sampling options_sampling(const Options *options, double usual_limit) {
  return (Sampling){options->repeat, options->time_limit ? options->time_limit : usual_limit, g_random_int()};
}

bool options_ask_for_both_solvers(const Options *options) {
  return options->solver && strcasecmp(options->solver, "both") == 0 &&
         strcmp(options->command, "compare") == 0;
}

Status options_apply_compute(const Options *options, ComputeSpec *spec) {
  const char *const given[][2] = {{"device", options->device},
                                  {"memory", options->memory},
                                  {"assembly", options->assembly},
                                  {"solver", options_ask_for_both_solvers(options) ? NULL : options->solver},
                                  {"precision", options->precision}};
  for (int i = 0; i < COUNT_OF(given); i++)
    if (given[i][1]) TRY(compute_spec_set(spec, given[i][0], given[i][1]));
  return OK;
}

char *options_result_folder(const Options *options) {
  if (options->out) return text_format("%s", options->out);
  if (options->merge) return text_format("merged.out");
  SCRATCH char *stem = file_stem(basename(options->subject ? options->subject : options->command));
  return text_format("%s.out", stem);
}
