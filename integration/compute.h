/* Turns a <compute> into open devices and settings, resolving every `auto`. */
#pragma once

#include "common/log.h"
#include "device/device.h"
#include "device/scalar.h"
#include "mesh/mesh.h"

/* This machine's devices. Each is opened when first chosen and then keeps its compiled kernels. */
typedef struct {
  Catalogue catalogue;
  Device **opened; /* [catalogue.count] */
  Log *log;
} Machine;

Status machine_open(Machine *machine, Log *log);
void machine_close(Machine *machine);

/* One device, and the shape that kernels and batches take on it. */
typedef struct {
  Device *device;
  MemoryModel memory;
  Precision precision;
  int width;          /* elements per work-item */
  int tile;           /* elements that lie side by side in memory */
  bool unroll;        /* quadrature loops: a third faster, and slower to compile */
  size_t group;       /* work-items per group; on a GPU, before each kernel rounds that up */
  size_t batch_bytes; /* of element matrices */
} Engine;

enum { MOST_ENGINES = 2 };

typedef struct {
  bool is_large; /* the problem, so that kernels may take longer to compile if they then run faster */
  int engine_count;
  Engine engines[MOST_ENGINES];
  Site assembly;        /* host or device */
  Site solver;          /* the same; the solver's options or a lack of room may still rule the device out */
  bool solver_is_asked; /* for the device, by name */
} Compute;

/* What a run will ask of each element, as far as that is known beforehand. */
typedef struct {
  bool rebuilds; /* it is integrated more than once */
  enum {
    ONE_EASY_SOLVE, /* a uniform flow rules, so that ILU is nearly exact */
    ONE_SOLVE,
    MANY_SOLVES
  } solves;
} Effort;

/* Not collective: each rank chooses among its own machine's devices. */
Status compute_choose(Machine *machine, const ComputeSpec *spec, const Mesh *mesh, Effort effort,
                      const Communicator *comm, Compute *compute);

/* The engine that the device solver runs on. Of two, it is the one that is not a CPU. */
static inline const Engine *compute_solving_engine(const Compute *compute) {
  const bool first_is_cpu = compute->engines[0].device->info.type == DEVICE_CPU;
  return &compute->engines[first_is_cpu ? compute->engine_count - 1 : 0];
}

/* Says why the device solver cannot run at all, if it cannot. */
Status compute_check_solver(const Compute *compute, const Communicator *comm);

/* Whether the devices have room to sum a system of `count` numbers. One that they could never hold is an
 * error. One that only does not fit beside what they hold already is left to the host, with a warning. */
Status compute_find_room(const Compute *compute, size_t count, Log *log, bool *has_room);

/* How far, against the largest entry, two right integrations of one form may differ. */
static inline double rounding_allowance(Precision precision) {
  return precision == PRECISION_SINGLE ? 1e-3 : 1e-9;
}

/* The index of an element's item in an array laid out as [tile][size][tile_size]; tile_size is a power of
 * two. */
static inline size_t tiled_index(int tile_size, size_t size, size_t element, size_t item) {
  const size_t lane = element & (size_t)(tile_size - 1);
  return (element - lane) * size + item * (size_t)tile_size + lane;
}
