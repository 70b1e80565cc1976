/* A device that operations on vectors and matrices can run on, with its copy of their sparsity. It serves one
 * rank that holds all rows. */
#pragma once

#include "algebra/sparsity.h"
#include "device/runner.h"

/* Which entries a square matrix has, as compressed rows. */
typedef struct {
  int count, entry_count;
  Array starts, columns; /* [count + 1] and [entry_count]; either may be longer */
} Graph;

struct Backend {
  Runner runner;
  Graph graph;     /* of the free rows and columns; its arrays go on to hold the rest of the sparsity */
  Array norms;     /* work space for system_residual */
  size_t reserved; /* in the device's budget, for a solver */
  bool is_active;  /* if not, operations stay on the host */
};

/* Compiles its own kernels together with those in `more_source`, and reserves `more_bytes` for them. It must
 * outlive all values that it has worked on. The caller destroys it after a failure too. */
Status backend_create(Device *device, MemoryModel memory, const Sparsity *sparsity, const char *more_source,
                      size_t more_bytes, Backend **created);
void backend_destroy(Backend **handle);

/* Hands what was reserved to those who ask the budget next. */
void backend_release_reserve(Backend *backend);

static inline Backend *backend_if_active(Backend *backend) {
  return backend && backend->is_active ? backend : NULL;
}

/* The values as a kernel's argument. They move into the device's memory when it first needs them. */
Argument backend_argument(Backend *backend, Values *values, Intent intent);

/* Waits for the kernels. If the device has failed, the process ends with its message; see values_on_host. */
void backend_finish(Backend *backend);

/* sum = a x + b y, where `sum` may be either of them. It runs on the host if `backend` is null. */
void values_combine(Backend *backend, double a, Values *x, double b, Values *y, Values *sum);
