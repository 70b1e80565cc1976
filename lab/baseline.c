#include "lab/baseline.h"

#include "common/clock.h"
#include "common/memory.h"
#include "common/statistics.h"
#include "common/text.h"

#include <math.h>
#include <omp.h>

enum { TIMED_RUNS = 3 };
static const double LONG_ENOUGH = 0.05; /* seconds */

static double time_once(const Baseline *baseline, const HostJob *job) {
  const double start = clock_now();
  baseline->run(job);
  return fmax(clock_now() - start, 1e-9); /* rates divide by it */
}

/* A plain loop would take minutes over a job that suits a GPU. Every row of the output costs the same, so
 * only the first ones are computed: their number doubles until they take long enough to time. */
static void measure(const Workload *workload, const Baseline *baseline, const Blas *blas, BaselineRow *row) {
  const Format format = {.precision = baseline->precision};
  void *arrays[OPERAND_COUNT];
  size_t bytes = 0;
  for (int i = 0; i < OPERAND_COUNT; i++) {
    const Operand *operand = &workload->operands[i];
    arrays[i] = allocate(operand_bytes(operand, format.precision), 1);
    bytes += operand_bytes(operand, format.precision);
    if (i != OUTPUT) operand_pack(operand, format, arrays[i]);
  }
  omp_pause_resource_all(omp_pause_soft); /* or its threads would spin while the clock runs */

  Operand expected = workload->operands[OUTPUT];
  const long all = expected.rows;
  HostJob job = {workload->size, 1, {arrays[0], arrays[1]}, arrays[OUTPUT], blas};
  while (time_once(baseline, &job) < LONG_ENOUGH && job.rows < all) job.rows = SMALLER(2 * job.rows, all);
  SCOPED(samples_free) Samples samples = {0};
  for (int run = 0; run < TIMED_RUNS; run++) samples_add(&samples, time_once(baseline, &job));

  expected.rows = job.rows;
  row->reason = operand_compare(&expected, format, job.output);
  row->verdict = row->reason ? VERDICT_WRONG : VERDICT_OK;
  free_all(arrays, OPERAND_COUNT);
  if (row->reason) return;
  row->timed_share = (double)job.rows / (double)all;
  row->seconds = samples_quantile(samples, 0.5) / row->timed_share;
  row->gflops = 1e-9 * workload->flops / row->seconds;
  row->flops_per_byte = workload->flops / (double)bytes;
}

static BaselineRow unmeasured(const char *name, const Baseline *baseline) {
  return (BaselineRow){
      name,           baseline->method, baseline->precision,  VERDICT_UNSUPPORTED, .timed_share = NAN,
      .seconds = NAN, .gflops = NAN,    .flops_per_byte = NAN};
}

void baselines_measure(const Workload *workload, BaselineRow rows[BASELINE_COUNT]) {
  const Experiment *experiment = workload->experiment;
  rows[0] = unmeasured("C loop", &experiment->loop);
  measure(workload, &experiment->loop, NULL, &rows[0]);

  rows[1] = unmeasured("BLAS", &experiment->blas);
  const Blas blas = experiment->blas.run ? blas_find() : (Blas){0};
  rows[1].library = blas.library;
  if (blas.library)
    measure(workload, &experiment->blas, &blas, &rows[1]);
  else
    rows[1].reason = text_format("%s", experiment->blas.run ? "PETSc has loaded no BLAS with sgemm and saxpy"
                                                            : experiment->why_no_blas);
}

void baselines_free(BaselineRow rows[BASELINE_COUNT]) {
  for (int b = 0; b < BASELINE_COUNT; b++) FREE(TAKE(rows[b].reason), TAKE(rows[b].library));
}
