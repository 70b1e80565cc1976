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
  const size_t items =
      LARGER(padded_count(&worker->engine, count) / worker->engine.width, 1) * worker->kernels[task].team;
  return queue_launch(&lane->queue, WORK_KERNEL, kernel, 1, &items, &worker->kernels[task].integrate_group);
}

static Array *sums_of(Worker *worker, int which) {
  Values *sums = worker->plan->sums[which];
  return sums && worker->plan->sums_in_place ? values_on_device(sums, INTENT_UPDATE)
                                             : &worker->own_sums[which];
}

static Status launch_gather(Worker *worker, int task, Inputs *inputs, Lane *lane) {
  cl_kernel kernel = worker->kernels[task].gather;
  Array *const arrays[] = {&lane->output, &inputs->rows, &inputs->visits, &inputs->positions};
  TRY_CL(clSetKernelArg, kernel, 0, sizeof inputs->row_count, &inputs->row_count);
  TRY(bind_inputs(kernel, &lane->queue, 1, arrays, COUNT_OF(arrays)));
  for (int which = 0; which < SUM_COUNT; which++)
    TRY(array_bind(sums_of(worker, which), &lane->queue, INTENT_UPDATE, kernel,
                   1 + COUNT_OF(arrays) + which));
  const size_t items = LARGER(inputs->row_count, 1);
  return queue_launch(&lane->queue, WORK_SCATTER, kernel, 1, &items, &worker->kernels[task].gather_group);
}

/* A CPU runs a group's work-items one after another, so there the engine's number stands. */
static Status size_group(const Engine *engine, cl_kernel kernel, size_t *size) {
  *size = engine->group;
  return engine->group == 1 ? OK : kernel_group_size(engine->device, kernel, engine->group, size);
}

static Status build_kernels(const Engine *engine, const Plan *plan, const Task *task, Kernels *kernels) {
  SCRATCH char *integrate = element_kernel_source(engine, plan->state.mesh, task->integral.block->type,
                                                  &task->integral.form, task->code);
  TRY(device_kernel(engine->device, integrate, "integrate", &kernels->integrate));
  const Teams teams = element_teams(engine, task->integral.block->type, &task->integral.form);
  kernels->team = teams.size, kernels->integrate_group = (size_t)teams.size * teams.side_by_side;
  if (teams.side_by_side == 1) TRY(size_group(engine, kernels->integrate, &kernels->integrate_group));
  if (!plan->map) return OK;

  /* The gather kernel sizes its local memory by its group when it is compiled. 64 rows always fit. */
  Engine sized = *engine;
  sized.group = teams.side_by_side > 1 ? engine->group : SMALLER(kernels->integrate_group, 64);
  SCRATCH char *gather = gather_kernel_source(&sized, task->node_count, task->matrix_size, task->output_size);
  TRY(device_kernel(engine->device, gather, "sum_rows", &kernels->gather));
  TRY(size_group(&sized, kernels->gather, &kernels->gather_group));
  kernels->gather_group = SMALLER(kernels->gather_group, sized.group);
  return OK;
}

/* Some drivers finish compiling at the first launch, so each kernel is run once on nothing. */
static Status compile(Worker *worker, int index) {
  const Task *task = &worker->plan->tasks[index];
  const Engine *engine = &worker->engine;
  Lane *lane = &worker->lanes[0];
  Inputs none = inputs_empty(engine->memory);
  TRY(build_kernels(engine, worker->plan, task, &worker->kernels[index]));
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

static Status prepare_sums(Worker *worker, int which) {
  const Engine *engine = &worker->engine;
  Values *sums = worker->plan->sums[which];
  Queue *queue = &worker->lanes[0].queue;
  if (sums && worker->plan->sums_in_place) return values_place(sums, queue, engine->memory, INTENT_OVERWRITE);
  worker->own_sums[which].model = engine->memory;
  return array_resize(&worker->own_sums[which], queue,
                      array_quick_to_fill(sums ? sums->count * scalar_size(engine->precision) : 0));
}

static size_t output_bytes(const Plan *plan, const Batch *batch, const Engine *engine) {
  return padded_count(engine, batch->count) * plan->tasks[batch->task].output_size *
         scalar_size(engine->precision);
}

Status worker_open(Worker *worker, const Engine *engine, const Plan *plan) {
  *worker = (Worker){*engine,
                     plan,
                     NEW(Kernels, plan->task_count),
                     NEW(Array, plan->task_count),
                     NEW(Inputs, plan->batch_count),
                     .lane_count = plan->map ? 1 : MOST_LANES};
  size_t largest = 0;
  for (int b = 0; b < plan->batch_count; b++) {
    worker->kept[b] = inputs_empty(engine->memory);
    largest = LARGER(largest, inputs_bytes(plan, &plan->batches[b], engine) +
                                  output_bytes(plan, &plan->batches[b], engine));
  }
  worker->reserved = SMALLER(worker->lane_count, plan->batch_count) * largest;
  engine->device->reserved += worker->reserved;
  for (int i = 0; i < worker->lane_count; i++) {
    worker->lanes[i] = (Lane){.output.model = engine->memory, .inputs = inputs_empty(engine->memory)};
    TRY(queue_open(engine->device, &worker->lanes[i].queue));
  }
  for (int which = 0; which < SUM_COUNT && plan->map; which++) TRY(prepare_sums(worker, which));
  for (int task = 0; task < plan->task_count; task++) TRY(compile(worker, task));
  return OK;
}

void worker_shed(Worker *worker) {
  for (Lane *lane = worker->lanes; lane < worker->lanes + worker->lane_count; lane++) {
    array_free(&lane->output, &lane->queue);
    inputs_free(&lane->inputs, &lane->queue);
  }
  for (int b = 0; b < worker->plan->batch_count; b++) inputs_free(&worker->kept[b], &worker->lanes[0].queue);
  worker->engine.device->reserved -= worker->reserved;
  worker->reserved = 0;
}

void worker_close(Worker *worker) {
  Queue *queue = &worker->lanes[0].queue;
  worker_shed(worker);
  for (int task = 0; task < worker->plan->task_count; task++) {
    array_free(&worker->constants[task], queue);
    kernel_release(&worker->kernels[task].integrate);
    kernel_release(&worker->kernels[task].gather);
  }
  for (int which = 0; which < SUM_COUNT; which++) array_free(&worker->own_sums[which], queue);
  for (int i = 0; i < worker->lane_count; i++) queue_close(&worker->lanes[i].queue);
  FREE(worker->kept, worker->constants, worker->kernels);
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
  for (int which = 0; which < SUM_COUNT; which++)
    if (worker->plan->sums[which]) TRY(array_fill(sums_of(worker, which), queue, WORK_SCATTER, 0));
  return OK;
}

Status worker_launch(Worker *worker, const Batch *batch) {
  const Plan *plan = worker->plan;
  const Engine *engine = &worker->engine;
  Lane *lane = &worker->lanes[worker->launched++ % worker->lane_count];
  Inputs *inputs = &worker->kept[batch - plan->batches];
  if (!inputs->batch && inputs_bytes(plan, batch, engine) > device_room(engine->device))
    inputs = &lane->inputs;
  lane->batch = batch;
  TRY(inputs_load(inputs, plan, batch, engine, &lane->queue));
  TRY(array_resize(&lane->output, &lane->queue, output_bytes(plan, batch, engine)));
  TRY(launch_elements(worker, batch->task, batch->count, inputs, lane));
  if (plan->map) return launch_gather(worker, batch->task, inputs, lane);
  return array_request_for_host(&lane->output, &lane->queue, INTENT_READ);
}
