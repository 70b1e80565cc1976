#include "lab/trial.h"

#include "common/clock.h"

#include <omp.h>
#include <unistd.h>

enum { NAN_BYTE = 0xff };

void trial_close(Trial *trial) {
  for (int i = 0; i < OPERAND_COUNT; i++) array_free(&trial->arrays[i], &trial->harness->queue);
}

static Intent kernels_intent(int operand) { return operand == OUTPUT ? INTENT_OVERWRITE : INTENT_READ; }

static bool is_open(const Trial *trial) { return trial->arrays[OUTPUT].bytes > 0; }

/* As in the paper, the driver is told that kernels only read the inputs, and only write the output. */
static Status open_arrays(Trial *trial) {
  for (int i = 0; i < OPERAND_COUNT && !is_open(trial); i++) {
    trial->arrays[i] = (Array){trial->memory, .kernels_only = kernels_intent(i)};
    TRY(array_resize(&trial->arrays[i], &trial->harness->queue,
                     operand_bytes(&trial->workload->operands[i], trial->harness->precision)));
  }
  return OK;
}

/* Writes the inputs as an application would while producing them, so this is not timed. */
static Status write_inputs(Trial *trial, const Candidate *candidate) {
  for (int i = 0; i < INPUT_COUNT; i++) {
    TRY(array_acquire_for_host(&trial->arrays[i], &trial->harness->queue, INTENT_OVERWRITE));
    operand_pack(&trial->workload->operands[i], candidate->format, trial->arrays[i].host);
  }
  omp_pause_resource_all(omp_pause_soft); /* or its threads would spin while the clock runs */
  return OK;
}

static Status upload(Trial *trial, const Candidate *candidate) {
  const int size = (int)trial->workload->size;
  TRY_CL(clSetKernelArg, candidate->under[trial->memory], 0, sizeof size, &size);
  for (int i = 0; i < OPERAND_COUNT; i++)
    TRY(array_bind(&trial->arrays[i], &trial->harness->queue, kernels_intent(i),
                   candidate->under[trial->memory], 1 + i));
  return queue_finish(&trial->harness->queue);
}

static Status launch(Trial *trial, const Candidate *candidate, double *seconds) {
  const size_t size = (size_t)trial->workload->size;
  const size_t items[2] = {size / candidate->work[0], size / candidate->work[1]};
  if (trial->harness->patience) alarm((unsigned)trial->harness->patience);
  return harness_launch(trial->harness, candidate->under[trial->memory],
                        trial->workload->experiment->dimensions, items, candidate->group, seconds);
}

/* The upload of the inputs, the kernel so many times, and the download of the output. Only the first launch
 * counts in the total, and the last is the kernel alone. */
static Status round_trip(Trial *trial, const Candidate *candidate, int launches, double seconds[TIME_COUNT]) {
  TRY(write_inputs(trial, candidate));
  const double start = clock_now();
  TRY(upload(trial, candidate));
  const double uploaded = clock_now();
  TRY(launch(trial, candidate, &seconds[TIME_ALONE]));
  seconds[TIME_UPLOAD] = uploaded - start;
  seconds[TIME_KERNEL] = clock_now() - uploaded;
  for (int i = 1; i < launches; i++) TRY(launch(trial, candidate, &seconds[TIME_ALONE]));
  const double computed = clock_now();
  TRY(array_acquire_for_host(&trial->arrays[OUTPUT], &trial->harness->queue, INTENT_READ));
  seconds[TIME_DOWNLOAD] = clock_now() - computed;
  seconds[TIME_TOTAL] = seconds[TIME_UPLOAD] + seconds[TIME_KERNEL] + seconds[TIME_DOWNLOAD];
  return OK;
}

/* The output starts as NaN, so that a kernel gets no credit for what another left there. */
Status trial_check(Trial *trial, const Candidate *candidate, char **mistake) {
  double seconds[TIME_COUNT];
  TRY(open_arrays(trial));
  TRY(array_fill(&trial->arrays[OUTPUT], &trial->harness->queue, WORK_UPLOAD, NAN_BYTE));
  TRY(round_trip(trial, candidate, 1, seconds));
  *mistake =
      operand_compare(&trial->workload->operands[OUTPUT], candidate->format, trial->arrays[OUTPUT].host);
  return OK;
}

/* The first run on new arrays does not count, since it touches their memory for the first time. */
Status trial_time(Trial *trial, const Candidate *candidate, double seconds[TIME_COUNT]) {
  const bool is_new = !is_open(trial);
  TRY(open_arrays(trial));
  if (is_new) TRY(round_trip(trial, candidate, 1, seconds));
  return round_trip(trial, candidate, 2, seconds);
}
