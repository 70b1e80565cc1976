/* Runs the small kernels of one program by name, so that an algorithm made of them reads like its paper:
 *
 *     RUN(runner, "combine", count, REAL(a), READS(&x), REAL(b), UPDATES(&y));
 *
 * Nothing here returns a Status. The first failure is kept, and every later call does nothing; runner_finish
 * gives it. kernels/solver/shape.cl is the kernels' side of this file. */
#pragma once

#include "common/memory.h"
#include "device/array.h"

/* What one kernel has cost in its first launches on the largest arrays that it has seen. */
typedef struct {
  const char *name;
  Cost cost;
} KernelCost;

typedef struct {
  Queue queue;
  MemoryModel memory;
  char *source;
  Status failure;
  bool is_full;    /* the failure is only that an array would not have fitted */
  int most_pieces; /* that a sum is left in */
  Array pieces;    /* [most_pieces]: work space for one sum */
  int kernel_count;
  struct NamedKernel **kernels;
} Runner;

/* Compiles the program. The caller closes the runner after a failure too. */
Status runner_open(Runner *runner, Device *device, MemoryModel memory, const char *source);
void runner_close(Runner *runner);

static inline bool runner_is_cpu(const Runner *runner) {
  return runner->queue.device->info.type == DEVICE_CPU;
}

/* Keeps the status if it is the first failure. Returns whether all is still well. */
bool runner_check(Runner *runner, Status status);

/* Waits for the kernels, and gives a copy of the failure if there has been one. */
Status runner_finish(Runner *runner);

/* Forgets a failure that was only a lack of room. */
void runner_recover(Runner *runner);

/* An array of unknown contents. It is a failure if the device's budget has no room for it. */
Array runner_array(Runner *runner, size_t bytes);
#define RUNNER_NEW(runner, type, count) runner_array(runner, (size_t)(count) * sizeof(type))

/* A new array with a copy of the contents. */
Array runner_upload(Runner *runner, const void *contents, size_t bytes);

/* Frees several arrays, given by their addresses. Those that are {0} are passed over. */
#define RUNNER_FREE(runner, ...) runner_free(runner, (Array *[]){__VA_ARGS__, NULL})
void runner_free(Runner *runner, Array *const *arrays);

/* Waits, and gives the array's contents; or null after a failure. */
const void *runner_read(Runner *runner, Array *array);

/* ---- Launches ---- */

/* How `count` items are dealt to work-groups. */
typedef enum {
  SHAPE_ITEMS,  /* as suits the device */
  SHAPE_PIECES, /* to runner_pieces groups, each of which leaves its part of a sum */
  SHAPE_TEAMS,  /* on a GPU, each to a small group of its own */
} Shape;

int runner_pieces(const Runner *runner, int count);

/* Waits, and adds up `sum_count` sums of a launch over `count` items. They are NaN after a failure. `pieces`
 * is [sum_count][most_pieces]. */
void runner_read_sums(Runner *runner, Array *pieces, int count, int sum_count, double *sums);

/* The same for the one sum that a launch has left in the runner's own pieces. */
double runner_sum(Runner *runner, int count);

typedef struct {
  Array *array; /* null for a number */
  Intent intent;
  size_t size; /* of a number */
  union {
    cl_int integer;
    cl_double real;
  } number;
} Argument;

#define READS(address) ((Argument){address, .intent = INTENT_READ})
#define WRITES(address) ((Argument){address, .intent = INTENT_OVERWRITE})
#define UPDATES(address) ((Argument){address, .intent = INTENT_UPDATE})
#define INT(value) ((Argument){.size = sizeof(cl_int), .number.integer = (cl_int)(value)})
#define REAL(value) ((Argument){.size = sizeof(cl_double), .number.real = (value)})

typedef struct {
  const char *name;
  int count;
  Shape shape;
  double bytes; /* that it must move, if that is not its arrays as a whole */
} Launch;

/* Enqueues a kernel. Its first argument is the count, and the rest are given. */
void runner_launch(Runner *runner, Launch launch, const Argument *arguments, int argument_count);
#define LAUNCH(runner, launch, ...) \
  runner_launch(runner, launch, (Argument[]){__VA_ARGS__}, COUNT_OF(((Argument[]){__VA_ARGS__})))
#define RUN(runner, kernel, items, ...) LAUNCH(runner, ((Launch){kernel, .count = (items)}), __VA_ARGS__)
#define RUN_PIECES(runner, kernel, items, ...) \
  LAUNCH(runner, ((Launch){kernel, items, .shape = SHAPE_PIECES}), __VA_ARGS__)
#define RUN_TEAMS(runner, kernel, items, ...) \
  LAUNCH(runner, ((Launch){kernel, items, .shape = SHAPE_TEAMS}), __VA_ARGS__)

/* The cost of kernel k, in the order of their first launches. */
KernelCost runner_cost(const Runner *runner, int k);
