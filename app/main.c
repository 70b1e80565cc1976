#include "algebra/petsc_start.h"
#include "app/commands/commands.h"
#include "common/memory.h"
#include "common/text.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define VERSION "1.0.0"

static const struct {
  const char *name;
  Status (*run)(const Invocation *call);
} COMMANDS[] = {{"solve", command_solve},       {"check", command_check},     {"compare", command_compare},
                {"converge", command_converge}, {"explain", command_explain}, {"lab", command_lab},
                {"devices", command_devices}};

/* No file has its final name before it is complete, so there is nothing to clean up. */
static void leave_quietly(int signal_number) { _exit(EXIT_SIGNAL + signal_number); }

static void leave_with_message(int signal_number) {
  static const char message[] =
      "\nprismfem: interrupted; earlier results are intact, and a transient run continues with --resume\n";
  UNUSED const ssize_t written = write(STDERR_FILENO, message, sizeof message - 1);
  leave_quietly(signal_number);
}

static void handle_signals(bool speaks) {
  static const int endings[] = {SIGINT, SIGTERM};
  for (int i = 0; i < COUNT_OF(endings); i++) signal(endings[i], speaks ? leave_with_message : leave_quietly);
  signal(SIGXFSZ, SIG_IGN); /* a file past its limit is then a failed write like any other */
}

static char *command_line(int count, char **arguments) {
  Text line = {0};
  for (int i = 0; i < count; i++) {
    const char *quote = strpbrk(arguments[i], " *()<>&|;$") ? "'" : "";
    text_add(&line, "%s%s%s%s", i ? " " : "", quote, arguments[i], quote);
  }
  return line.data;
}

static Status dispatch(const Invocation *call) {
  const Options *options = call->options;
  if (options->help || options->version) {
    if (call->comm->rank == 0 && options->help) options_print_help();
    if (call->comm->rank == 0 && !options->help) puts("prismfem " VERSION);
    return OK;
  }
  for (int i = 0; i < COUNT_OF(COMMANDS); i++)
    if (strcmp(COMMANDS[i].name, options->command) == 0) return COMMANDS[i].run(call);
  return fail(EXIT_INPUT, "unknown command \"%s\"; see prismfem --help", options->command);
}

static Status run(int count, char **arguments, const Communicator *comm, Stopwatch *watch) {
  SCRATCH char *line = command_line(count, arguments);
  SCOPED(options_free) Options options = {0};
  TRY(options_parse(count, arguments, &options));
  SCOPED(log_free) Log log = {.silent = comm->rank > 0, .quiet = options.quiet};
  TRY(dispatch(&(Invocation){&options, comm, &log, watch, line}));
  if (fflush(stdout) != 0)
    return fail(EXIT_RESOURCES, "cannot write to standard output: %s", strerror(errno));
  return OK;
}

int main(int count, char **arguments) {
  Stopwatch watch = stopwatch_start();
  memory_take_charge();
  handle_signals(true);
  Communicator comm = comm_join();
  handle_signals(comm.rank == 0);
  SCRATCH Failure *failure = comm_conclude(&comm, run(count, arguments, &comm, &watch));
  petsc_end();
  comm_leave(&comm);
  return failure ? failure->exit_status : 0;
}
