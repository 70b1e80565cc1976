/* Runs the rows: each once to warm up, and then in rounds. */
#include "app/commands/compare/warm.h"

#include "app/run/summary.h"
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
  bool keeps_rows;    /* or else a row is set up and warmed anew for each run */
  Assembled *built;   /* by equation, by the last run */
  double **reference; /* [equations][SYSTEM_ARRAYS]: what the first row built */
} Benchmark;

static void benchmark_free(Benchmark *benchmark) {
  for (int a = 0; a < benchmark->opened->system.count * SYSTEM_ARRAYS; a++) free(benchmark->reference[a]);
  FREE(benchmark->built, benchmark->reference);
}

void row_take_down(Row *row) {
  for (int e = 0; row->assemblers && row->assemblers[e]; e++) matrix_view_free(&row->views[e]);
  free(TAKE(row->views));
  assemblers_destroy(&row->assemblers);
}

/* Whether all rows that have warmed up can stay set up at once. The host holds sums too, and copies of
 * buffers. */
static bool has_room_for_all(const Benchmark *benchmark) {
  const Case *opened = benchmark->opened;
  double sums = 0;
  for (const Unknown *one = opened->system.unknowns; one != opened->system.unknowns + opened->system.count;
       one++)
    sums += 8.0 * one->map.sparsity.entry_count * (one->model.equation->has_storage ? 2 : 1);
  double bytes = 0, svm_bytes = 0, host_bytes = 0, limit = INFINITY;
  for (int r = 0; r < benchmark->comparison->row_count; r++) {
    const Row *row = &benchmark->comparison->rows[r];
    if (row->obstacle) continue;
    bytes += row->device_bytes, host_bytes += sums + row->device_bytes;
    if (strstr(document_text_at(row->label, "memory"), "svm")) svm_bytes += row->device_bytes;
    limit = fmin(limit, (double)row->compute.engines[0].device->memory_limit);
  }
  const int ranks = opened->comm.machine_size;
  SCRATCH Failure *too_much = memory_require(3 * host_bytes * ranks, "the comparison");
  return !comm_any(&opened->comm, too_much || svm_bytes * ranks > MOST_SVM_BYTES || bytes > limit / 2);
}

static void read_clocks(const Benchmark *benchmark, const Row *row, double times[TIME_COUNT]) {
  const AssemblyCost cost = assemblers_cost(row->assemblers);
  stopwatch_enter(benchmark->watch, benchmark->watch->current);
  memcpy(times, benchmark->watch->seconds, sizeof benchmark->watch->seconds);
  memcpy(times + FIRST_WORK, cost.seconds, sizeof cost.seconds);
}

/* Builds the system at the first guess and hands it to PETSc, if that solves. That is all of the stage
 * "system". A solve would have no use for what reads other unknowns or results at their guess. */
static Status build(Benchmark *benchmark, Row *row, bool solves) {
  System *system = &benchmark->opened->system;
  SCOPED(vector_list_destroy) Vector *u = NULL;
  stopwatch_enter(benchmark->watch, STAGE_SOLVE);
  TRY(solve_first_guess(system, &u));
  stopwatch_enter(benchmark->watch, STAGE_SYSTEM);
  for (int e = 0; e < system->count; e++) {
    const Model *model = &system->unknowns[e].model;
    bool moved;
    if (solves && model->uses & USES_COUPLING) continue;
    TRY(assemble(row->assemblers[e], model->start.time, &u[e], model->linearisation, &benchmark->built[e]));
    if (row->compute.solver == SITE_HOST)
      TRY(matrix_view_update(&row->views[e], benchmark->built[e].stiffness, &moved));
  }
  return OK;
}

/* Integrates every element again, and perhaps solves. */
static Status run(Benchmark *benchmark, Row *row, bool solves, double times[TIME_COUNT]) {
  double before[TIME_COUNT] = {0};
  for (Assembler **one = row->assemblers; *one; one++) assembler_forget(*one);
  const Machine *machine = &benchmark->opened->context->machine;
  /* This is collective, so it also makes the ranks start together. */
  const Transfers earlier = summary_count_transfers(machine, &benchmark->opened->comm);
  read_clocks(benchmark, row, before);
  TRY(build(benchmark, row, solves));
  if (solves) TRY(case_solve(benchmark->opened, row->assemblers, (SolveSettings){0}));
  read_clocks(benchmark, row, times);
  const Site solver = benchmark->opened->outcome.statistics.is_on_device ? SITE_DEVICE : SITE_HOST;
  if (solves) document_set(row->label, "solver", document_string(SITE_NAMES[solver]));
  for (int t = 0; t < WHOLE_RUN; t++) times[t] -= before[t];
  if (!solves) times[STAGE_SOLVE] = times[STAGE_OUTPUT] = 0;
  memcpy(times, benchmark->comparison->shared, sizeof benchmark->comparison->shared);
  comm_maximum(&benchmark->opened->comm, times, WHOLE_RUN);
  times[WHOLE_RUN] = 0;
  for (Stage stage = 0; stage < STAGE_COUNT; stage++) times[WHOLE_RUN] += times[stage];
  const Transfers now = summary_count_transfers(machine, &benchmark->opened->comm);
  row->moved = (Transfers){now.to_device - earlier.to_device, now.to_host - earlier.to_host,
                           now.seconds - earlier.seconds};
  times[COPYING] = row->moved.seconds;
  return OK;
}

/* Gives the row its assembler, and builds once. `times` receives those of that build. */
static Status set_up(Benchmark *benchmark, Row *row, double times[TIME_COUNT]) {
  const double start = clock_now();
  row->views = NEW(MatrixView, benchmark->opened->system.count);
  TRY(case_create_assemblers(benchmark->opened, &row->compute, &row->assemblers));
  const double compiling = comm_largest(&benchmark->opened->comm, clock_now() - start);
  TRY(run(benchmark, row, false, times));
  times[STAGE_COMPILE] = compiling;
  return OK;
}

/* How far an equation's system is from the one that the first row built, relative to its largest entry. A
 * coupled equation may not be finite at the other unknowns' first guess, and such an array is passed over. */
static double difference_in(Benchmark *benchmark, int equation) {
  const Assembled *built = &benchmark->built[equation];
  double **reference = &benchmark->reference[equation * SYSTEM_ARRAYS];
  const bool is_coupled = benchmark->opened->system.unknowns[equation].model.uses & USES_COUPLING;
  Values *arrays[SYSTEM_ARRAYS] = {built->stiffness->values, built->load->values,
                                   built->mass ? built->mass->values : NULL};
  double difference = 0;
  for (int a = 0; a < SYSTEM_ARRAYS && arrays[a]; a++) {
    const double *values = values_on_host(arrays[a], INTENT_READ);
    if (!reference[a]) reference[a] = COPY(double, values, arrays[a]->count);
    bool is_senseless = false;
    for (size_t k = 0; k < arrays[a]->count && is_coupled; k++) is_senseless |= !isfinite(reference[a][k]);
    double largest[2] = {0}; /* difference and entry */
    if (!is_senseless) numbers_compare(values, reference[a], arrays[a]->count, largest);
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
  for (int e = 0; e < opened->system.count; e++)
    row->difference = fmax(row->difference, difference_in(benchmark, e));
  for (int e = 0; e < row->compute.engine_count; e++)
    row->device_bytes += (double)row->compute.engines[e].device->held;
  if (is_first && !isfinite(row->difference))
    TRY(solve_check_only(&opened->system, benchmark->watch, benchmark->log));
  const bool must_warm = is_first || row->compute.solver == SITE_DEVICE;
  return must_warm && !options->no_solve ? case_solve(opened, row->assemblers, (SolveSettings){0}) : OK;
}

static Status take_sample(Benchmark *benchmark, Row *row) {
  const Options *options = benchmark->comparison->options;
  double times[TIME_COUNT] = {0};
  if (!row->assemblers) TRY(set_up(benchmark, row, times));
  TRY(run(benchmark, row, !options->no_solve, times));
  for (int t = 0; t < TIME_COUNT; t++) samples_add(&row->times[t], times[t]);
  return OK;
}

static Status take_turn(Benchmark *benchmark, Row *row, Status (*turn)(Benchmark *benchmark, Row *row)) {
  if (!row->obstacle) TRY(turn(benchmark, row));
  if (!benchmark->keeps_rows) row_take_down(row);
  return OK;
}

static double uncertainty(const Comparison *comparison) {
  double largest = 0;
  for (const Row *row = comparison->rows; row < comparison->rows + comparison->row_count; row++)
    largest = fmax(largest, fmax(samples_uncertainty(row->times[STAGE_SYSTEM]),
                                 samples_uncertainty(row->times[WHOLE_RUN])));
  return largest;
}

Status comparison_measure(Comparison *comparison, Sampling sampling) {
  Case *opened = comparison->opened;
  const Invocation *call = opened->context->call;
  SCOPED(benchmark_free)
  Benchmark benchmark = {comparison,
                         opened,
                         call->watch,
                         call->log,
                         .built = NEW(Assembled, opened->system.count),
                         NEW(double *, opened->system.count *SYSTEM_ARRAYS)};
  stopwatch_enter(call->watch, STAGE_OUTPUT);
  log_note(call->log, "warming up");
  for (int r = 0; r < comparison->row_count; r++) TRY(take_turn(&benchmark, &comparison->rows[r], warm_up));
  benchmark.keeps_rows = comparison->row_count == 1 || has_room_for_all(&benchmark);
  if (!benchmark.keeps_rows)
    log_note(call->log, "to save memory, each row is set up and warmed anew for each run");

  comm_broadcast(&opened->comm, 0, &sampling.seed, sizeof sampling.seed);
  SCOPED(rounds_end)
  Rounds rounds = rounds_begin(sampling, comparison->row_count, call->log, "timing warm runs");
  const bool was_quiet = call->log->quiet;
  Status status = OK;
  while (!status && comm_any(&opened->comm, rounds_want_more(&rounds, uncertainty(comparison))))
    for (int turn = 0; turn < comparison->row_count && !status; turn++) {
      Row *row = &comparison->rows[rounds_next(&rounds)];
      call->log->quiet = true; /* or each run would give its own notes and progress */
      status = take_turn(&benchmark, row, take_sample);
      call->log->quiet = was_quiet;
    }
  return status;
}
