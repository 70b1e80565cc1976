/* Runs the rows: each once to warm up, and then in turns, so that a drift of the machine hits all alike. */
#include "app/commands/compare/comparison.h"
#include "app/text/document.h"
#include "common/memory.h"
#include "common/numbers.h"

#include <math.h>
#include <string.h>

enum { SYSTEM_ARRAYS = 3 }; /* stiffness, mass and load */

typedef struct {
  const Comparison *comparison;
  Case *opened;
  Stopwatch *watch;
  Log *log;
  bool keeps_rows;                  /* or else a row is set up and warmed anew for each run */
  double shared[STAGE_COMPILE];     /* the stages that are run once for all rows */
  Assembled built;                  /* by the last run */
  double *reference[SYSTEM_ARRAYS]; /* what the first row built */
} Benchmark;

static void benchmark_free(Benchmark *benchmark) {
  for (int a = 0; a < SYSTEM_ARRAYS; a++) free(benchmark->reference[a]);
}

/* Some GPU drivers hang when more shared virtual memory than this is in use. */
static const double MOST_SVM_BYTES = 2e9;

/* Whether all rows that have warmed up can stay set up at once. The host holds sums too, and copies of
 * buffers. */
static bool has_room_for_all(const Benchmark *benchmark) {
  const Case *opened = benchmark->opened;
  const double sums = 8.0 * opened->map.sparsity.entry_count * (opened->problem->time.transient ? 2 : 1);
  double bytes = 0, svm_bytes = 0, host_bytes = 0, limit = INFINITY;
  for (int r = 0; r < benchmark->comparison->row_count; r++) {
    const Row *row = &benchmark->comparison->rows[r];
    if (row->obstacle) continue;
    bytes += row->device_bytes, host_bytes += sums + row->device_bytes;
    if (strstr(row_label(row, "memory"), "svm")) svm_bytes += row->device_bytes;
    limit = fmin(limit, (double)row->compute.engines[0].device->memory_limit);
  }
  const int ranks = opened->comm.machine_size;
  SCRATCH Failure *too_much = memory_require(3 * host_bytes * ranks, "the comparison");
  return !comm_any(&opened->comm, too_much || svm_bytes * ranks > MOST_SVM_BYTES || bytes > limit / 2);
}

static void read_clocks(const Benchmark *benchmark, const Row *row, double times[TIME_COUNT]) {
  const AssemblyCost cost = assembler_cost(row->assembler);
  stopwatch_enter(benchmark->watch, benchmark->watch->current);
  memcpy(times, benchmark->watch->seconds, sizeof benchmark->watch->seconds);
  memcpy(times + FIRST_WORK, cost.seconds, sizeof cost.seconds);
}

/* Builds the system at the first guess and hands it to PETSc, if that solves. That is all of the stage
 * "system". */
static Status build(Benchmark *benchmark, Row *row) {
  const Model *model = &benchmark->opened->model;
  SCOPED(vector_free) Vector u = {0};
  bool moved;
  stopwatch_enter(benchmark->watch, STAGE_SOLVE);
  TRY(solve_first_guess(model, &benchmark->opened->dofs, &u));
  stopwatch_enter(benchmark->watch, STAGE_SYSTEM);
  TRY(assemble(row->assembler, model->start.time, &u, model->linearisation, &benchmark->built));
  return row->compute.solver == SITE_HOST ? matrix_view_update(&row->view, benchmark->built.stiffness, &moved)
                                          : OK;
}

/* Integrates every element again, and perhaps solves. */
static Status run(Benchmark *benchmark, Row *row, bool solves, double times[TIME_COUNT]) {
  double before[TIME_COUNT] = {0};
  assembler_forget(row->assembler);
  comm_any(&benchmark->opened->comm, false); /* all ranks start together */
  read_clocks(benchmark, row, before);
  TRY(build(benchmark, row));
  if (solves) TRY(case_solve(benchmark->opened, row->assembler, (SolveSettings){0}));
  read_clocks(benchmark, row, times);
  const Site solver = benchmark->opened->outcome.statistics.is_on_device ? SITE_DEVICE : SITE_HOST;
  if (solves) document_set(row->label, "solver", document_string(SITE_NAMES[solver]));
  for (int t = 0; t < WHOLE_RUN; t++) times[t] -= before[t];
  if (!solves) times[STAGE_SOLVE] = times[STAGE_OUTPUT] = 0;
  memcpy(times, benchmark->shared, sizeof benchmark->shared);
  comm_maximum(&benchmark->opened->comm, times, WHOLE_RUN);
  times[WHOLE_RUN] = 0;
  for (Stage stage = 0; stage < STAGE_COUNT; stage++) times[WHOLE_RUN] += times[stage];
  return OK;
}

/* Gives the row its assembler, and builds once. `times` receives those of that build. */
static Status set_up(Benchmark *benchmark, Row *row, double times[TIME_COUNT]) {
  const double start = clock_now();
  TRY(case_create_assembler(benchmark->opened, &row->compute, &row->assembler));
  const double compiling = comm_largest(&benchmark->opened->comm, clock_now() - start);
  TRY(run(benchmark, row, false, times));
  times[STAGE_COMPILE] = compiling;
  return OK;
}

static double difference_from_first(Benchmark *benchmark) {
  const Assembled *built = &benchmark->built;
  Values *arrays[SYSTEM_ARRAYS] = {built->stiffness->values, built->load->values,
                                   built->mass ? built->mass->values : NULL};
  double difference = 0;
  for (int a = 0; a < SYSTEM_ARRAYS && arrays[a]; a++) {
    const double *values = values_on_host(arrays[a], INTENT_READ);
    if (!benchmark->reference[a]) benchmark->reference[a] = COPY(double, values, arrays[a]->count);
    double largest[2] = {0}; /* difference and entry */
    numbers_compare(values, benchmark->reference[a], arrays[a]->count, largest);
    comm_maximum(&benchmark->opened->comm, largest, 2);
    if (largest[0] > 0) difference = fmax(difference, largest[0] / largest[1]);
  }
  return difference;
}

/* No other row is set up meanwhile, so whatever the devices hold afterwards is this one's. */
static Status warm_up(Benchmark *benchmark, Row *row) {
  Case *opened = benchmark->opened;
  const Options *options = benchmark->comparison->options;
  const bool is_first = !benchmark->reference[0];
  double times[TIME_COUNT] = {0};
  Status status = set_up(benchmark, row, times);
  if (status && status->exit_status == EXIT_DEVICE) {
    row->obstacle = status;
    log_warning(benchmark->log, "%s", status->message);
    return OK;
  }
  TRY(status);
  row->compile_seconds = times[STAGE_COMPILE];
  row->first_build_seconds = times[STAGE_SYSTEM];
  row->difference = difference_from_first(benchmark);
  row->samples = NEW(double, (size_t)TIME_COUNT * options->repeat);
  for (int e = 0; e < row->compute.engine_count; e++)
    row->device_bytes += (double)row->compute.engines[e].device->held;
  if (is_first && !isfinite(row->difference))
    TRY(solve_check_only(&opened->model, &opened->dofs, benchmark->log, &opened->state));
  const bool must_warm = is_first || row->compute.solver == SITE_DEVICE;
  return must_warm && !options->no_solve ? case_solve(opened, row->assembler, (SolveSettings){0}) : OK;
}

static Status take_sample(Benchmark *benchmark, Row *row, int turn) {
  const Options *options = benchmark->comparison->options;
  double times[TIME_COUNT] = {0};
  if (!row->assembler) TRY(set_up(benchmark, row, times));
  TRY(run(benchmark, row, !options->no_solve, times));
  for (int t = 0; t < TIME_COUNT; t++) row->samples[(size_t)t * options->repeat + turn] = times[t];
  return OK;
}

/* Turn -1 is the warm-up. */
static Status take_turn(Benchmark *benchmark, int turn) {
  for (int r = 0; r < benchmark->comparison->row_count; r++) {
    Row *row = &benchmark->comparison->rows[r];
    if (row->obstacle) continue;
    TRY(turn < 0 ? warm_up(benchmark, row) : take_sample(benchmark, row, turn));
    if (benchmark->keeps_rows) continue;
    matrix_view_free(&row->view);
    assembler_destroy(&row->assembler);
  }
  return OK;
}

static void summarise(Row *row, int count) {
  for (int t = 0; t < TIME_COUNT; t++) {
    double *samples = row->samples + (size_t)t * count;
    numbers_sort(samples, count);
    row->times[t] = (Timing){numbers_quantile(samples, count, 0.5), numbers_quantile(samples, count, 0.25),
                             numbers_quantile(samples, count, 0.75)};
  }
  row->times[WHOLE_RUN].median = 0; /* so that the stages shown add up to it */
  for (Stage stage = 0; stage < STAGE_COUNT; stage++)
    row->times[WHOLE_RUN].median += row->times[stage].median;
}

Status comparison_measure(Comparison *comparison) {
  Case *opened = comparison->opened;
  const int repeat = comparison->options->repeat;
  const Invocation *call = opened->context->call;
  SCOPED(benchmark_free) Benchmark benchmark = {comparison, opened, call->watch, .log = call->log};
  stopwatch_enter(call->watch, STAGE_OUTPUT);
  memcpy(benchmark.shared, call->watch->seconds, sizeof benchmark.shared);
  log_note(call->log, "warming up");
  TRY(take_turn(&benchmark, -1));
  benchmark.keeps_rows = comparison->row_count == 1 || has_room_for_all(&benchmark);
  if (!benchmark.keeps_rows)
    log_note(call->log, "to save memory, each row is set up and warmed anew for each run");
  for (int turn = 0; turn < repeat; turn++) {
    log_note(call->log, "run %d of %d", turn + 1, repeat);
    TRY(take_turn(&benchmark, turn));
  }
  for (int r = 0; r < comparison->row_count; r++)
    if (!comparison->rows[r].obstacle) summarise(&comparison->rows[r], repeat);
  return OK;
}
