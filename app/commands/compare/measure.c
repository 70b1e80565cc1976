/* Runs the rows: each once to warm up, and then in turns, so that a drift of the machine hits all alike. */
#include "app/commands/compare/comparison.h"
#include "common/memory.h"

#include <math.h>
#include <string.h>

enum { SYSTEM_ARRAYS = 3 }; /* stiffness, mass and load */

typedef struct {
  const Comparison *comparison;
  Case *opened;
  System *system;
  Log *log;
  bool keeps_operators;             /* or else a row is set up and warmed anew for each run */
  double shared[STAGE_COMPILE];     /* the stages that are run once for all rows */
  double *reference[SYSTEM_ARRAYS]; /* what the first row built */
  Convergence unused_record;
} Race;

static void race_free(Race *race) {
  for (int a = 0; a < SYSTEM_ARRAYS; a++) free(race->reference[a]);
}

/* Generous: inputs, batches in flight, and the sums on both sides of the bus. On all ranks of a machine. */
static double row_bytes(const Race *race, const Row *row) {
  const Communicator *comm = &race->opened->comm;
  const double entries = mesh_element_entries(race->opened->mesh) / comm->size;
  const double sums = 8.0 * race->system->pattern.map.entry_count;
  double bytes = sums;
  for (const Engine *engine = row->compute.engines; engine < row->compute.engines + row->compute.engine_count;
       engine++)
    bytes += fmin(3.0 * (double)engine->batch_bytes, 10 * entries) +
             (row->compute.assembly == ASSEMBLY_DEVICE ? sums + 6 * entries : 2 * entries);
  return bytes * (race->opened->problem->time.transient ? 2 : 1) * comm->machine_size;
}

/* Some GPU drivers hang when more shared virtual memory than this is in use. */
static const double MOST_SVM_BYTES = 2e9;

static bool has_room_for_all(const Race *race) {
  double bytes = 0, svm_bytes = 0, device_bytes = INFINITY;
  int count = 0;
  for (int r = 0; r < race->comparison->row_count; r++) {
    const Row *row = &race->comparison->rows[r];
    if (row->obstacle) continue;
    count++;
    bytes += row_bytes(race, row);
    if (strstr(row_label(row, "memory"), "svm")) svm_bytes += row_bytes(race, row);
    device_bytes =
        fmin(device_bytes, (double)row->compute.engines[0].memory_bytes * race->opened->comm.machine_size);
  }
  SCRATCH Failure *too_much = memory_require(3 * bytes, "the comparison");
  const bool lacks_room = too_much || svm_bytes > MOST_SVM_BYTES || bytes > device_bytes;
  return count == 1 || !comm_any(&race->opened->comm, lacks_room);
}

static void read_clocks(const Race *race, double times[TIME_COUNT]) {
  Stopwatch *watch = race->system->watch;
  stopwatch_enter(watch, watch->current);
  memcpy(times, watch->seconds, sizeof watch->seconds);
  memcpy(times + FIRST_WORK, race->system->seconds, sizeof race->system->seconds);
}

/* Integrates every element again, hands the system to PETSc, and perhaps solves. */
static Status run(Race *race, Row *row, bool solves, double times[TIME_COUNT]) {
  double before[TIME_COUNT] = {0};
  system_forget(race->system);
  comm_any(&race->opened->comm, false); /* all ranks start together */
  read_clocks(race, before);
  TRY(solve_prepare_only(race->system, row->holder, race->log));
  if (solves) TRY(case_solve(race->opened, NULL));
  read_clocks(race, times);
  for (int t = 0; t < WHOLE_RUN; t++) times[t] -= before[t];
  if (!solves) times[STAGE_SOLVE] = times[STAGE_OUTPUT] = 0;
  memcpy(times, race->shared, sizeof race->shared);
  comm_maximum(&race->opened->comm, times, WHOLE_RUN);
  times[WHOLE_RUN] = 0;
  for (Stage stage = 0; stage < STAGE_COUNT; stage++) times[WHOLE_RUN] += times[stage];
  return OK;
}

/* Gives the system the row's operators, and builds once. `times` receives those of that build. */
static Status set_up(Race *race, Row *row, double times[TIME_COUNT]) {
  const double start = clock_now();
  TRY(system_use(race->system, &row->compute));
  const double compiling = comm_largest(&race->opened->comm, clock_now() - start);
  row->holder = linear_create(&race->system->stiffness, "", race->log, &race->unused_record);
  TRY(run(race, row, false, times));
  times[STAGE_COMPILE] = compiling;
  return OK;
}

static void put_aside(Race *race, Row *row) {
  system_swap_operators(race->system, row->operators);
  if (race->keeps_operators && !row->obstacle) return;
  linear_destroy(&row->holder);
  for (int kind = 0; kind < OPERATOR_COUNT; kind++) operator_free(&row->operators[kind]);
}

static double relative_difference(const Communicator *comm, const double *values, const double *reference,
                                  int32_t count) {
  double largest[2] = {0}; /* difference and entry */
  for (int32_t k = 0; k < count; k++) {
    const double difference = fabs(values[k] - reference[k]);
    largest[0] = isnan(difference) ? INFINITY : LARGER(largest[0], difference);
    largest[1] = LARGER(largest[1], isfinite(reference[k]) ? fabs(reference[k]) : 0);
  }
  comm_maximum(comm, largest, 2);
  return largest[0] > 0 ? largest[0] / largest[1] : 0;
}

static double difference_from_first(Race *race) {
  const System *system = race->system;
  const int32_t entries = system->pattern.map.entry_count;
  const double *arrays[SYSTEM_ARRAYS] = {system->stiffness.values, system->mass.values, system->load};
  const int32_t counts[SYSTEM_ARRAYS] = {entries, system->mass.values ? entries : 0,
                                         system->numbering.row_count};
  double difference = 0;
  for (int a = 0; a < SYSTEM_ARRAYS; a++) {
    if (!race->reference[a]) race->reference[a] = COPY(double, arrays[a], counts[a]);
    difference =
        fmax(difference, relative_difference(&race->opened->comm, arrays[a], race->reference[a], counts[a]));
  }
  return difference;
}

static Status warm_up(Race *race, Row *row) {
  const bool is_first = !race->reference[0];
  double times[TIME_COUNT] = {0};
  Status status = set_up(race, row, times);
  if (status && status->exit_status == EXIT_DEVICE) {
    row->obstacle = status;
    log_warning(race->log, "%s", status->message);
    return OK;
  }
  TRY(status);
  row->compile_seconds = times[STAGE_COMPILE];
  row->first_build_seconds = times[STAGE_SYSTEM];
  row->difference = difference_from_first(race);
  row->samples = NEW(double, (size_t)TIME_COUNT * race->comparison->options->repeat);
  if (is_first && !isfinite(row->difference)) TRY(solve_check_only(race->system, race->log));
  return is_first && !race->comparison->options->no_solve ? case_solve(race->opened, NULL) : OK;
}

static Status take_sample(Race *race, Row *row, int turn) {
  const Options *options = race->comparison->options;
  double times[TIME_COUNT] = {0};
  if (race->keeps_operators)
    system_swap_operators(race->system, row->operators);
  else
    TRY(set_up(race, row, times));
  TRY(run(race, row, !options->no_solve, times));
  for (int t = 0; t < TIME_COUNT; t++) row->samples[(size_t)t * options->repeat + turn] = times[t];
  return OK;
}

/* Turn -1 is the warm-up. */
static Status take_turn(Race *race, int turn) {
  for (int r = 0; r < race->comparison->row_count; r++) {
    Row *row = &race->comparison->rows[r];
    if (row->obstacle) continue;
    Status status = turn < 0 ? warm_up(race, row) : take_sample(race, row, turn);
    put_aside(race, row);
    TRY(status);
  }
  return OK;
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double quantile(const double *sorted, int count, double share) {
  const double position = share * (count - 1), below = sorted[(int)floor(position)];
  return below + (position - floor(position)) * (sorted[(int)ceil(position)] - below);
}

static void summarise(Row *row, int count) {
  for (int t = 0; t < TIME_COUNT; t++) {
    double *samples = row->samples + (size_t)t * count;
    qsort(samples, (size_t)count, sizeof *samples, by_value);
    row->times[t] = (Timing){quantile(samples, count, 0.5), quantile(samples, count, 0.25),
                             quantile(samples, count, 0.75)};
  }
  row->times[WHOLE_RUN].median = 0; /* so that the stages shown add up to it */
  for (Stage stage = 0; stage < STAGE_COUNT; stage++)
    row->times[WHOLE_RUN].median += row->times[stage].median;
}

Status comparison_measure(Comparison *comparison) {
  Case *opened = comparison->opened;
  const int repeat = comparison->options->repeat;
  SCOPED(race_free) Race race = {comparison, opened, opened->system, .log = opened->context->call->log};
  stopwatch_enter(race.system->watch, STAGE_OUTPUT);
  memcpy(race.shared, race.system->watch->seconds, sizeof race.shared);
  race.keeps_operators = has_room_for_all(&race);
  log_note(race.log, "warming up%s",
           race.keeps_operators ? "" : "; to save memory, each row is set up and warmed anew for each run");
  for (int turn = -1; turn < repeat; turn++) {
    if (turn >= 0) log_note(race.log, "run %d of %d", turn + 1, repeat);
    TRY(take_turn(&race, turn));
  }
  for (int r = 0; r < comparison->row_count; r++)
    if (!comparison->rows[r].obstacle) summarise(&comparison->rows[r], repeat);
  return OK;
}
