#include "device/runner.h"

#include "common/text.h"

#include <math.h>
#include <string.h>

/* A GPU's work-groups have up to GROUP work-items, and a team has about one for each row of a block. A CPU
 * runs a group's work-items one after another, so there a group is one work-item with a long piece of the
 * work. */
enum { GROUP = 128, TEAM = 64, GPU_PIECES = 1024 };
enum { CPU_PIECES = 64, SHORTEST_CPU_PIECE = 1024, TEAMS_IN_A_CPU_PIECE = 16 };

struct NamedKernel {
  const char *name;
  Cost cost;
  int timed_count;
  size_t largest; /* the bytes of the arrays that the cost is for */
  cl_kernel kernel;
  size_t group;
};

Status runner_open(Runner *runner, Device *device, MemoryModel memory, const char *source) {
  *runner = (Runner){.memory = memory};
  TRY(queue_open(device, &runner->queue));
  runner->most_pieces = runner_is_cpu(runner) ? CPU_PIECES : GPU_PIECES;
  runner->source = text_format("#define GROUP %d\n#define MOST_PIECES %d\n%s",
                               runner_is_cpu(runner) ? 1 : GROUP, runner->most_pieces, source);
  TRY(device_compile(device, runner->source));
  runner->pieces = RUNNER_NEW(runner, double, runner->most_pieces);
  return runner_finish(runner);
}

void runner_close(Runner *runner) {
  RUNNER_FREE(runner, &runner->pieces);
  queue_close(&runner->queue);
  for (int k = 0; k < runner->kernel_count; k++) {
    kernel_release(&runner->kernels[k]->kernel);
    free(runner->kernels[k]);
  }
  FREE(runner->kernels, runner->source, runner->failure);
  *runner = (Runner){0};
}

bool runner_check(Runner *runner, Status status) {
  if (!runner->failure) runner->failure = TAKE(status);
  free(status);
  return !runner->failure;
}

Status runner_finish(Runner *runner) {
  if (runner_check(runner, queue_finish(&runner->queue))) return OK;
  return fail(runner->failure->exit_status, "%s", runner->failure->message);
}

void runner_recover(Runner *runner) {
  if (runner->is_full) free(TAKE(runner->failure));
  runner->is_full = false;
}

static bool has_room(Runner *runner, size_t bytes) {
  const Device *device = runner->queue.device;
  if (runner->failure || bytes <= SMALLER(device_room(device), device->info.largest_allocation))
    return !runner->failure;
  runner->is_full = true;
  return runner_check(runner,
                      fail(EXIT_RESOURCES, "the solver does not fit in the %.4g MiB that %s has for it",
                           (double)device->memory_limit / (1 << 20), device->info.name));
}

Array runner_array(Runner *runner, size_t bytes) {
  Array array = {.model = runner->memory};
  if (has_room(runner, bytes)) runner_check(runner, array_resize(&array, &runner->queue, bytes));
  return array;
}

void runner_free(Runner *runner, Array *const *arrays) {
  for (; *arrays; arrays++) array_free(*arrays, &runner->queue);
}

Array runner_upload(Runner *runner, const void *contents, size_t bytes) {
  Array array = runner_array(runner, bytes);
  if (!runner->failure) runner_check(runner, array_upload(&array, &runner->queue, contents, bytes));
  return array;
}

const void *runner_read(Runner *runner, Array *array) {
  if (!runner->failure) runner_check(runner, array_acquire_for_host(array, &runner->queue, INTENT_READ));
  return runner->failure ? NULL : array->host;
}

/* ---- Launches ---- */

static int pieces_of(int count, int length, int most) { return SMALLER((count + length - 1) / length, most); }

int runner_pieces(const Runner *runner, int count) {
  return runner_is_cpu(runner) ? pieces_of(count, SHORTEST_CPU_PIECE, CPU_PIECES)
                               : pieces_of(count, GROUP, GPU_PIECES);
}

static int count_groups(const Runner *runner, Launch launch) {
  if (launch.shape == SHAPE_TEAMS)
    return runner_is_cpu(runner) ? pieces_of(launch.count, TEAMS_IN_A_CPU_PIECE, CPU_PIECES) : launch.count;
  return launch.shape == SHAPE_PIECES || runner_is_cpu(runner) ? runner_pieces(runner, launch.count)
                                                               : pieces_of(launch.count, GROUP, INT32_MAX);
}

void runner_read_sums(Runner *runner, Array *pieces, int count, int sum_count, double *sums) {
  const double *parts = runner_read(runner, pieces);
  for (int s = 0; s < sum_count; s++) {
    sums[s] = parts ? 0 : NAN;
    for (int p = 0; parts && p < runner_pieces(runner, count); p++)
      sums[s] += parts[s * runner->most_pieces + p];
  }
}

double runner_sum(Runner *runner, int count) {
  double sum;
  runner_read_sums(runner, &runner->pieces, count, 1, &sum);
  return sum;
}

static Status find_kernel(Runner *runner, Launch launch, struct NamedKernel **found) {
  for (int k = 0; k < runner->kernel_count; k++) {
    *found = runner->kernels[k];
    if (strcmp((*found)->name, launch.name) == 0) return OK;
  }
  Device *device = runner->queue.device;
  struct NamedKernel *made = *found = *APPEND(runner->kernels, runner->kernel_count) =
      NEW(struct NamedKernel, 1);
  *made = (struct NamedKernel){launch.name, .group = 1};
  TRY(device_kernel(device, runner->source, launch.name, &made->kernel));
  if (runner_is_cpu(runner)) return OK;
  TRY(kernel_group_size(device, made->kernel, launch.shape == SHAPE_TEAMS ? TEAM : GROUP, &made->group));
  made->group = SMALLER(made->group, GROUP);
  return OK;
}

static Status enqueue(Runner *runner, Launch launch, const Argument *arguments, int argument_count) {
  struct NamedKernel *named = NULL;
  TRY(find_kernel(runner, launch, &named));
  TRY_CL(clSetKernelArg, named->kernel, 0, sizeof launch.count, &launch.count);
  size_t bytes = 0;
  for (int a = 0; a < argument_count; a++) {
    const Argument *argument = &arguments[a];
    if (argument->array) {
      TRY(array_bind(argument->array, &runner->queue, argument->intent, named->kernel, 1 + a));
      bytes += argument->array->bytes * (argument->intent == INTENT_UPDATE ? 2 : 1);
    } else {
      TRY_CL(clSetKernelArg, named->kernel, 1 + (cl_uint)a, argument->size, &argument->number);
    }
  }

  /* Timing costs the host as much as a launch, so only the first few are timed. Small arrays show only
   * latency, so the count starts afresh when much larger ones come. */
  enum { MOST_TIMED = 64 };
  if (bytes > 2 * named->largest) {
    if (named->timed_count > 0) TRY(queue_finish(&runner->queue));
    named->largest = bytes, named->cost = (Cost){0}, named->timed_count = 0;
  }
  const size_t items = (size_t)count_groups(runner, launch) * named->group;
  if (2 * bytes < named->largest || named->timed_count == MOST_TIMED)
    return queue_launch_untimed(&runner->queue, named->kernel, items, named->group);
  TRY(queue_launch(&runner->queue, WORK_KERNEL, named->kernel, 1, &items, &named->group));
  named->timed_count++;
  named->cost.bytes += launch.bytes > 0 ? launch.bytes : (double)bytes;
  queue_charge(&runner->queue, &named->cost);
  return OK;
}

void runner_launch(Runner *runner, Launch launch, const Argument *arguments, int argument_count) {
  if (!runner->failure && launch.count > 0)
    runner_check(runner, enqueue(runner, launch, arguments, argument_count));
}

KernelCost runner_cost(const Runner *runner, int k) {
  return (KernelCost){runner->kernels[k]->name, runner->kernels[k]->cost};
}
