/* Cuts integrals into batches and deals them to whichever device is free. */
#include "common/memory.h"
#include "integration/kernel_source.h"
#include "integration/stream/worker.h"

#include <string.h>
#include <unistd.h>

struct Integrator {
  Plan plan;
  int worker_count;
  Worker workers[MOST_ENGINES];

  int front, back; /* the batches between these are not launched yet */
};

static void add_task(Plan *plan, const Integral *integral, KernelUnits units, const Compute *compute) {
  const int n = cell_info(integral->block->type)->node_count;
  const int matrix_size = weak_form_matrix_terms(&integral->form) ? n * n : 0;
  const int output_size = matrix_size + (weak_form_load_terms(&integral->form) ? n : 0);

  if (output_size == 0) return;
  FormulaCode *code = weak_form_code(&integral->form, units);
  *APPEND(plan->tasks, plan->task_count) =
      (Task){*integral, code, NEW(double, code->constant_count), n, matrix_size, output_size};

  /* A batch without a matrix is no longer than one with, since its inputs are as large. */
  enum { WHOLE_TILES = 32 };
  const size_t bytes =
      SMALLER(compute->engines[0].batch_bytes, compute->engines[compute->engine_count - 1].batch_bytes);
  const int32_t length =
      (int32_t)LARGER(bytes / (n * (n + 1) * sizeof(double)) / WHOLE_TILES, 1) * WHOLE_TILES;
  for (int32_t first = 0; first < integral->block->count; first += length)
    *APPEND(plan->batches, plan->batch_count) =
        (Batch){plan->task_count - 1, first, SMALLER(length, integral->block->count - first)};
}

Status integrator_create(const Compute *compute, const Mesh *mesh, KernelUnits units,
                         const Integral *integrals, int count, const DeviceSums *sums, Integrator **created) {
  Integrator *integrator = *created = NEW(Integrator, 1);
  Plan *plan = &integrator->plan;
  *plan =
      (Plan){.state.mesh = mesh,
             .length = units.length,
             .overlaps = units.overlaps,
             .map = sums ? sums->map : NULL,
             .sums_in_place = compute->engine_count == 1 && compute->engines[0].precision == PRECISION_DOUBLE,
             .numbers = NEW(int32_t, mesh->node_count)};
  if (sums) memcpy(plan->sums, sums->values, sizeof plan->sums);
  memset(plan->numbers, -1, mesh->node_count * sizeof(int32_t));
  for (int i = 0; i < count; i++) {
    const Block *block = integrals[i].block;
    add_task(plan, &(Integral){block, weak_form_in_units(integrals[i].form, mesh, block->type, units)}, units,
             compute);
  }
  for (int e = 0; e < compute->engine_count; e++)
    TRY(worker_open(&integrator->workers[integrator->worker_count++], &compute->engines[e], plan));

  return OK;
}

void integrator_destroy(Integrator **handle) {
  SCRATCH Integrator *integrator = TAKE(*handle);
  if (!integrator) return;
  for (int w = 0; w < integrator->worker_count; w++) worker_close(&integrator->workers[w]);
  for (int i = 0; i < integrator->plan.task_count; i++) {
    formula_code_destroy(&integrator->plan.tasks[i].code);
    free(integrator->plan.tasks[i].constants);
  }
  FREE(integrator->plan.tasks, integrator->plan.batches, integrator->plan.numbers);
}

Status integrator_share(Integrator *integrator, Values *values) {
  Worker *worker = &integrator->workers[0];
  const Device *device = worker->engine.device;
  const bool is_free =
      integrator->worker_count == 1 && device->info.unified && worker->engine.memory == MEMORY_SVM_FINE;
  const bool fits =
      values->count * sizeof(double) <= SMALLER(device_room(device) / 8, device->info.largest_allocation / 2);
  return is_free && fits
             ? values_place(values, &worker->lanes[0].queue, worker->engine.memory, INTENT_OVERWRITE)
             : OK;
}

void integrator_shed(Integrator *integrator) {
  for (int w = 0; w < integrator->worker_count; w++) worker_shed(&integrator->workers[w]);
}

Status integrator_start(Integrator *integrator, const State *state) {
  Plan *plan = &integrator->plan;
  plan->state = *state;
  double variables[VARIABLE_COUNT];
  state_variables(state, variables);
  for (int i = 0; i < plan->task_count; i++)
    formula_code_constants(plan->tasks[i].code, variables, state->slots, plan->tasks[i].constants);
  for (int w = 0; w < integrator->worker_count; w++) TRY(worker_start(&integrator->workers[w]));

  integrator->front = 0;
  integrator->back = plan->batch_count;
  return OK;
}

/* Two devices take batches from opposite ends, so that each mostly meets inputs that it already holds. */
static Status fill_free_lanes(Integrator *integrator) {
  for (int round = 0; round < MOST_LANES; round++)
    for (int w = 0; w < integrator->worker_count && integrator->front < integrator->back; w++) {
      Worker *worker = &integrator->workers[w];
      if (worker->launched - worker->collected == worker->lane_count) continue;
      TRY(worker_launch(worker,
                        &integrator->plan.batches[w == 0 ? integrator->front++ : --integrator->back]));
    }
  return OK;
}

/* The worker whose oldest batch ends first; null when none is in flight. */
static Worker *first_to_finish(Integrator *integrator) {
  for (;; usleep(20)) {
    Worker *busy[MOST_ENGINES];
    int count = 0;
    for (int w = 0; w < integrator->worker_count; w++)
      if (integrator->workers[w].launched > integrator->workers[w].collected)
        busy[count++] = &integrator->workers[w];
    if (count < 2) return count ? busy[0] : NULL;
    const int favoured = (busy[0]->collected + busy[1]->collected) % 2;
    for (int k = 0; k < count; k++)
      if (queue_is_idle(&worker_oldest_lane(busy[(favoured + k) % 2])->queue))
        return busy[(favoured + k) % 2];
  }
}

Status integrator_next(Integrator *integrator, ElementBatch *batch) {
  *batch = (ElementBatch){0};
  TRY(fill_free_lanes(integrator));
  Worker *worker = first_to_finish(integrator);
  if (!worker) return OK;
  Lane *lane = worker_oldest_lane(worker);
  worker->collected++;
  TRY(queue_finish(&lane->queue));
  const Task *task = &integrator->plan.tasks[lane->batch->task];
  *batch = (ElementBatch){task->integral.block,     lane->batch->first, lane->batch->count,
                          task->matrix_size,        task->output_size,  worker->engine.tile,
                          worker->engine.precision, lane->output.host,  pow(integrator->plan.length, 3)};
  return OK;
}

/* Adds up what several devices have summed, or turns single precision into double. */
static Status merge_sums(Integrator *integrator, int which) {
  Worker *workers = integrator->workers;
  Values *sums = integrator->plan.sums[which];
  for (int w = 0; w < integrator->worker_count; w++)
    TRY(array_acquire_for_host(&workers[w].own_sums[which], &workers[w].lanes[0].queue, INTENT_READ));
  double *merged = values_on_host(sums, INTENT_OVERWRITE);
  const double unit = pow(integrator->plan.length, 3);
#pragma omp parallel for
  for (size_t i = 0; i < sums->count; i++) {
    double sum = 0;
    for (int w = 0; w < integrator->worker_count; w++)
      sum += scalar_get(workers[w].own_sums[which].host, workers[w].engine.precision, i);
    merged[i] = unit * sum;
  }
  return OK;
}

Status integrator_sum(Integrator *integrator) {
  while (integrator->front < integrator->back) {
    TRY(fill_free_lanes(integrator));
    first_to_finish(integrator)->collected++;
  }
  for (int w = 0; w < integrator->worker_count; w++)
    TRY(queue_finish(&integrator->workers[w].lanes[0].queue));
  for (int which = 0; which < SUM_COUNT && !integrator->plan.sums_in_place; which++)
    if (integrator->plan.sums[which]) TRY(merge_sums(integrator, which));
  return OK;
}

void integrator_collect_times(Integrator *integrator, double seconds[WORK_KIND_COUNT]) {
  for (int w = 0; w < integrator->worker_count; w++)
    for (int i = 0; i < integrator->workers[w].lane_count; i++)
      for (int kind = 0; kind < WORK_KIND_COUNT; kind++) {
        seconds[kind] += integrator->workers[w].lanes[i].queue.seconds[kind];
        integrator->workers[w].lanes[i].queue.seconds[kind] = 0;
      }
}
