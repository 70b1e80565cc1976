#include "lab/trial.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/numbers.h"

#include <string.h>

enum { NAN_BYTE = 0xff };

typedef struct {
  Harness *harness;
  const Workload *workload;
  const Candidate *candidate;
  void *inputs[INPUT_COUNT]; /* in the candidate's format */
  Array arrays[OPERAND_COUNT];
} Trial;

static void trial_close(Trial *trial) {
  for (int i = 0; i < OPERAND_COUNT; i++) array_free(&trial->arrays[i], &trial->harness->queue);
  for (int i = 0; i < INPUT_COUNT; i++) free(trial->inputs[i]);
}

/* The output starts as NaN, so that a kernel gets no credit for what happened to lie there. */
static Status trial_open(Trial *trial, MemoryModel memory) {
  Queue *queue = &trial->harness->queue;
  const Operand *operands = trial->workload->operands;
  for (int i = 0; i < OPERAND_COUNT; i++) {
    trial->arrays[i].model = memory;
    TRY(array_resize(&trial->arrays[i], queue, operand_bytes(&operands[i], trial->harness->precision)));
  }
  for (int i = 0; i < INPUT_COUNT; i++)
    trial->inputs[i] = operand_pack(&operands[i], trial->candidate->format);
  const int size = (int)trial->workload->size;
  TRY_CL(clSetKernelArg, trial->candidate->kernel, 0, sizeof size, &size);
  return array_fill(&trial->arrays[OUTPUT], queue, WORK_UPLOAD, NAN_BYTE);
}

/* Writes the inputs as an application would while producing them, so this is not timed. */
static Status write_inputs(Trial *trial) {
  for (int i = 0; i < INPUT_COUNT; i++) {
    TRY(array_acquire_for_host(&trial->arrays[i], &trial->harness->queue, INTENT_OVERWRITE));
    memcpy(trial->arrays[i].host, trial->inputs[i], trial->arrays[i].bytes);
  }
  return OK;
}

static Status upload(Trial *trial) {
  for (int i = 0; i < OPERAND_COUNT; i++)
    TRY(array_bind(&trial->arrays[i], &trial->harness->queue, i == OUTPUT ? INTENT_OVERWRITE : INTENT_READ,
                   trial->candidate->kernel, 1 + i));
  return queue_finish(&trial->harness->queue);
}

static Status launch(Trial *trial, double *seconds) {
  const Candidate *candidate = trial->candidate;
  const size_t size = (size_t)trial->workload->size;
  const size_t items[2] = {size / candidate->work[0], size / candidate->work[1]};
  return harness_launch(trial->harness, candidate->kernel, trial->workload->experiment->dimensions, items,
                        candidate->group, seconds);
}

/* Times one whole run: the upload of the inputs, the kernel, and the download of the output. */
static Status round_trip(Trial *trial, double seconds[TIME_COUNT]) {
  TRY(write_inputs(trial));
  const double start = clock_now();
  TRY(upload(trial));
  const double uploaded = clock_now();
  TRY(launch(trial, &seconds[TIME_ALONE]));
  const double computed = clock_now();
  TRY(array_acquire_for_host(&trial->arrays[OUTPUT], &trial->harness->queue, INTENT_READ));
  seconds[TIME_UPLOAD] = uploaded - start;
  seconds[TIME_KERNEL] = computed - uploaded;
  seconds[TIME_DOWNLOAD] = clock_now() - computed;
  return OK;
}

/* `samples` is [count][TIME_COUNT]. */
static double median(const double *samples, int count, TimeKind kind) {
  SCRATCH double *sorted = NEW(double, count);
  for (int i = 0; i < count; i++) sorted[i] = samples[i * TIME_COUNT + kind];
  numbers_sort(sorted, count);
  return numbers_quantile(sorted, count, 0.5);
}

static Status time_repeats(Trial *trial, int repeat, double seconds[TIME_COUNT]) {
  SCRATCH double *samples = allocate((size_t)repeat, sizeof(double[TIME_COUNT]));
  TRY(upload(trial));
  for (int i = 0; i < repeat; i++) TRY(launch(trial, &samples[i * TIME_COUNT + TIME_ALONE]));
  seconds[TIME_ALONE] = median(samples, repeat, TIME_ALONE);
  for (int i = 0; i < repeat; i++) TRY(round_trip(trial, &samples[i * TIME_COUNT]));
  seconds[TIME_TOTAL] = 0;
  for (TimeKind kind = TIME_UPLOAD; kind < TIME_TOTAL; kind++) {
    seconds[kind] = median(samples, repeat, kind);
    seconds[TIME_TOTAL] += seconds[kind];
  }
  return OK;
}

static char *find_mistake(const Trial *trial) {
  return operand_compare(&trial->workload->operands[OUTPUT], trial->candidate->format,
                         trial->arrays[OUTPUT].host);
}

/* The first run is checked but not timed, since the driver may still compile and memory is touched for the
 * first time. The last run is checked too, since a race may show only now and then. */
Status trial_run(Harness *harness, const Workload *workload, const Candidate *candidate, MemoryModel memory,
                 int repeat, double seconds[TIME_COUNT], char **mistake) {
  SCOPED(trial_close) Trial trial = {.harness = harness, .workload = workload, .candidate = candidate};
  TRY(trial_open(&trial, memory));
  TRY(round_trip(&trial, seconds));
  *mistake = find_mistake(&trial);
  if (*mistake) return OK;
  TRY(time_repeats(&trial, repeat, seconds));
  *mistake = find_mistake(&trial);
  return OK;
}
