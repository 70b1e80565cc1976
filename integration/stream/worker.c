#include "integration/stream/worker.h"

#include "common/memory.h"
#include "integration/kernel_source.h"

/* An array that the kernel does not read was never made; any other stands in for it. */
static Status bind_inputs(cl_kernel kernel, Queue *queue, int first, Array *const *arrays, int count) {
  for (int i = 0; i < count; i++)
    TRY(array_bind(arrays[i]->capacity ? arrays[i] : arrays[0], queue, INTENT_READ, kernel, first + i));
  return OK;
}

static Status launch_elements(Worker *worker, int task, int32_t count, Inputs *inputs, Lane *lane) {
  cl_kernel kernel = worker->kernels[task].integrate;
  Array *const arrays[] = {&worker->constants[task], &inputs->element_nodes, &inputs->coordinates,
                           &inputs->nodal, &inputs->fields};
  TRY_CL(clSetKernelArg, kernel, 0, sizeof count, &count);
  TRY(bind_inputs(kernel, &lane->queue, 1, arrays, COUNT_OF(arrays)));
  TRY(array_bind(&lane->output, &lane->queue, INTENT_OVERWRITE, kernel, 1 + COUNT_OF(arrays)));
  const size_t items = LARGER(padded_count(&worker->engine, count) / worker->engine.width, 1);
  return queue_launch(&lane->queue, WORK_KERNEL, kernel, 1, &items, &worker->engine.group);
}

static Status launch_gather(Worker *worker, int task, Inputs *inputs, Lane *lane) {
  cl_kernel kernel = worker->kernels[task].gather;
  Array *const arrays[] = {&lane->output, &inputs->rows, &inputs->visits, &inputs->positions};
  TRY_CL(clSetKernelArg, kernel, 0, sizeof inputs->row_count, &inputs->row_count);
  TRY(bind_inputs(kernel, &lane->queue, 1, arrays, COUNT_OF(arrays)));
  TRY(array_bind(&worker->sums, &lane->queue, INTENT_UPDATE, kernel, 1 + COUNT_OF(arrays)));
  const size_t items = LARGER(inputs->row_count, 1);
  return queue_launch(&lane->queue, WORK_SCATTER, kernel, 1, &items, &worker->engine.group);
}

static Status build_kernels(const Engine *engine, const Task *task, bool with_gather, Kernels *kernels) {
  SCRATCH char *integrate =
      element_kernel_source(engine, task->integral.block->type, &task->integral.form, task->code);
  TRY(device_kernel(engine->device, integrate, "integrate", &kernels->integrate));
  if (!with_gather) return OK;
  SCRATCH char *gather = gather_kernel_source(engine, task->node_count, task->matrix_size, task->output_size);
  return device_kernel(engine->device, gather, "sum_rows", &kernels->gather);
}

/* Some drivers finish compiling at the first launch, so each kernel is run once on nothing. */
static Status compile(Worker *worker, int index) {
  const Task *task = &worker->plan->tasks[index];
  const Engine *engine = &worker->engine;
  Lane *lane = &worker->lanes[0];
  Inputs none = inputs_empty(engine->memory);
  TRY(build_kernels(engine, task, worker->plan->map, &worker->kernels[index]));
  worker->constants[index].model = engine->memory;
  TRY(array_resize(&worker->constants[index], &lane->queue,
                   task->code->constant_count * scalar_size(engine->precision)));
  TRY(array_resize(&lane->output, &lane->queue, 0));
  TRY(launch_elements(worker, index, 0, &none, lane));
  if (worker->plan->map) TRY(launch_gather(worker, index, &none, lane));
  TRY(queue_finish(&lane->queue));
  for (int kind = 0; kind < WORK_KIND_COUNT; kind++) lane->queue.seconds[kind] = 0;
  return OK;
}

static Status prepare_sums(Worker *worker) {
  enum { FILL_UNIT = 128 };
  const Engine *engine = &worker->engine;
  const size_t bytes =
      ((size_t)worker->plan->load_start + worker->plan->map->row_count) * scalar_size(engine->precision);
  if (bytes > SMALLER(engine->memory_bytes, engine->device->info.largest_allocation))
    return fail(EXIT_DEVICE,
                "the matrix takes %.1f MiB, which is too much to sum on %s; use --assembly host, which "
                "streams any size, or more ranks",
                (double)bytes / (1 << 20), engine->device->info.name);
  return array_resize(&worker->sums, &worker->lanes[0].queue, (bytes / FILL_UNIT + 1) * FILL_UNIT);
}

/* A problem has up to three integrators, so each takes a third of what the sums leave. */
static void prepare_inputs(Worker *worker) {
  const Plan *plan = worker->plan;
  size_t largest = 1;
  for (int b = 0; b < plan->batch_count; b++)
    largest = LARGER(largest, inputs_bytes(plan, &plan->batches[b], &worker->engine));
  const size_t room =
      (worker->engine.memory_bytes - SMALLER(worker->sums.bytes, worker->engine.memory_bytes)) / 3 / largest;
  worker->inputs_count = LARGER((int)SMALLER(room, (size_t)plan->batch_count), worker->lane_count);
  worker->inputs = NEW(Inputs, worker->inputs_count);
  for (int i = 0; i < worker->inputs_count; i++) worker->inputs[i] = inputs_empty(worker->engine.memory);
}

Status worker_open(Worker *worker, const Engine *engine, const Plan *plan) {
  *worker = (Worker){*engine,
                     plan,
                     NEW(Kernels, plan->task_count),
                     NEW(Array, plan->task_count),
                     .lane_count = plan->map ? 1 : MOST_LANES,
                     .sums.model = engine->memory};
  for (int i = 0; i < worker->lane_count; i++) {
    worker->lanes[i].output.model = engine->memory;
    TRY(queue_open(engine->device, &worker->lanes[i].queue));
  }
  if (plan->map) TRY(prepare_sums(worker));
  prepare_inputs(worker);
  for (int task = 0; task < plan->task_count; task++) TRY(compile(worker, task));
  return OK;
}

void worker_shed(Worker *worker) {
  for (int i = 0; i < worker->lane_count; i++) array_free(&worker->lanes[i].output, &worker->lanes[i].queue);
  for (int i = 0; i < worker->inputs_count; i++) inputs_free(&worker->inputs[i], &worker->lanes[0].queue);
}

void worker_close(Worker *worker) {
  Queue *queue = &worker->lanes[0].queue;
  worker_shed(worker);
  for (int task = 0; worker->plan && task < worker->plan->task_count; task++) {
    array_free(&worker->constants[task], queue);
    kernel_release(&worker->kernels[task].integrate);
    kernel_release(&worker->kernels[task].gather);
  }
  array_free(&worker->sums, queue);
  for (int i = 0; i < worker->lane_count; i++) queue_close(&worker->lanes[i].queue);
  free(worker->inputs);
  free(worker->constants);
  free(worker->kernels);
}

Status worker_start(Worker *worker) {
  Queue *queue = &worker->lanes[0].queue;
  for (int index = 0; index < worker->plan->task_count; index++) {
    const Task *task = &worker->plan->tasks[index];
    Array *constants = &worker->constants[index];
    TRY(array_acquire_for_host(constants, queue, INTENT_OVERWRITE));
    for (int i = 0; i < task->code->constant_count; i++)
      scalar_put(constants->host, worker->engine.precision, i, task->constants[i]);
    TRY(array_acquire_for_device(constants, queue, INTENT_READ));
  }
  TRY(queue_finish(queue)); /* the other lanes read them too */
  worker->launched = worker->collected = 0;
  return worker->plan->map ? array_fill(&worker->sums, queue, WORK_SCATTER, 0) : OK;
}

Status worker_launch(Worker *worker, const Batch *batch) {
  const Plan *plan = worker->plan;
  const Task *task = &plan->tasks[batch->task];
  const Engine *engine = &worker->engine;
  Lane *lane = &worker->lanes[worker->launched++ % worker->lane_count];
  Inputs *inputs = &worker->inputs[(batch - plan->batches) % worker->inputs_count];
  lane->batch = batch;
  TRY(inputs_load(inputs, plan, batch, engine, &lane->queue));
  TRY(array_resize(&lane->output, &lane->queue,
                   padded_count(engine, batch->count) * task->output_size * scalar_size(engine->precision)));
  TRY(launch_elements(worker, batch->task, batch->count, inputs, lane));
  if (plan->map) return launch_gather(worker, batch->task, inputs, lane);
  return array_request_for_host(&lane->output, &lane->queue, INTENT_READ);
}
