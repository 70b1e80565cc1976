#include "algebra/backend.h"

#include "common/last_words.h"
#include "common/text.h"

#include "kernels/solver/algebra.cl.h"
#include "kernels/solver/rows.cl.h"
#include "kernels/solver/shape.cl.h"

Status backend_create(Device *device, MemoryModel memory, const Sparsity *sparsity, const char *more_source,
                      size_t more_bytes, Backend **created) {
  Backend *backend = *created = NEW(Backend, 1);
  Runner *runner = &backend->runner;

  /* Without fused multiply-adds our own operations give the host's bits, so it does not matter where they
   * run. */
  SCRATCH char *source =
      text_format("%s\n#pragma OPENCL FP_CONTRACT OFF\n%s%s\n#pragma OPENCL FP_CONTRACT ON\n%s",
                  KERNELS_SOLVER_SHAPE_CL, KERNELS_SOLVER_ROWS_CL, KERNELS_SOLVER_ALGEBRA_CL, more_source);
  TRY(runner_open(runner, device, memory, source));
  const int count = sparsity->layout->free_count;
  const size_t start_count = (size_t)MATRIX_PARTS * sparsity->row_count + 1;
  Graph *graph = &backend->graph;
  *graph = (Graph){count, sparsity->starts[count], {.model = memory}, {.model = memory}};
  TRY(array_lend(&graph->starts, &runner->queue, sparsity->starts, start_count * sizeof(int32_t)));
  TRY(array_lend(&graph->columns, &runner->queue, sparsity->columns,
                 sparsity->entry_count * sizeof(int32_t)));
  device->reserved += backend->reserved = more_bytes;
  return OK;
}

void backend_release_reserve(Backend *backend) {
  if (backend->reserved) backend->runner.queue.device->reserved -= backend->reserved;
  backend->reserved = 0;
}

void backend_destroy(Backend **handle) {
  SCRATCH Backend *backend = TAKE(*handle);
  if (!backend) return;
  backend_release_reserve(backend);
  RUNNER_FREE(&backend->runner, &backend->graph.starts, &backend->graph.columns, &backend->norms);
  runner_close(&backend->runner);
}

Argument backend_argument(Backend *backend, Values *values, Intent intent) {
  Runner *runner = &backend->runner;
  if (!values->queue && !runner->failure)
    runner_check(runner, values_place(values, &runner->queue, runner->memory, intent));
  values->backend = backend;
  return (Argument){values_on_device(values, intent), .intent = intent};
}

void backend_finish(Backend *backend) {
  const Failure *failure = runner_finish(&backend->runner);
  if (failure) die(failure->exit_status, failure->message);
}

void values_combine(Backend *backend, double a, Values *x, double b, Values *y, Values *sum) {
  const Intent intent = sum == x || sum == y ? INTENT_UPDATE : INTENT_OVERWRITE;
  if (backend) {
    RUN(&backend->runner, "combine", (int)sum->count, REAL(a), backend_argument(backend, x, INTENT_READ),
        REAL(b), backend_argument(backend, y, INTENT_READ), backend_argument(backend, sum, intent));
    backend_finish(backend);
    return;
  }
  double *result = values_on_host(sum, intent); /* first, since asking to write may move them */
  const double *first = values_on_host(x, INTENT_READ), *second = values_on_host(y, INTENT_READ);
#pragma omp parallel for if (sum->count > 4 * (size_t)THREADED_ROWS)
  for (size_t k = 0; k < sum->count; k++) result[k] = a * first[k] + b * second[k];
}
