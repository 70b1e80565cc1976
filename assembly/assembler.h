/* The Galerkin matrices of  M du/dt + K u = b  at a state, with every row, fixed ones too.
 *
 * In a nonlinear problem K and b are linearised about the state, so that M du/dt + K u - b is the true
 * residual there. Terms are kept in separate operators by what they depend on, and only those whose inputs
 * have changed are integrated again. Every function is collective, unless it says otherwise. */
#pragma once

#include "assembly/dof_map.h"
#include "assembly/operator.h"
#include "common/clock.h"
#include "physics/model.h"

typedef struct Assembler Assembler;

/* It belongs to the assembler, and is good until the next call of `assemble`. */
typedef struct {
  const Matrix *mass; /* null in a steady problem */
  const Matrix *stiffness;
  const Vector *load;
  const Vector *fed; /* or null: the mass matrix times this is part of b, and not of `load` */

  /* Where storage is not linear in u, M has its slope. Both of these may be null. */
  const Vector *mass_load; /* the rows store M du/dt less this, which is part of `load` */
  const Matrix *chord;     /* M with the mean slope over the step, if the model needs it */

  double epsilon; /* the rounding unit of the kernels */
} Assembled;

/* Compiles the kernels. All arguments must outlive the assembler. */
Status assembler_create(const Model *model, const DofMap *dofs, GatherMap *map, const Compute *compute,
                        Stopwatch *watch, Log *log, Assembler **created);
void assembler_destroy(Assembler **handle);

Status assemble_state(Assembler *assembler, const State *state, Linearisation kind, Assembled *assembled);

/* The same at a solution `u` outside a time step, where du/dt is zero. */
Status assemble(Assembler *assembler, double time, const Vector *u, Linearisation kind, Assembled *assembled);

/* Writes the Dirichlet values at a time to the fixed rows of `u`. */
Status dirichlet_apply(const Model *model, const DofMap *dofs, double time, Vector *u);

/* For a steady linear problem, which is integrated only once: does that now, and then frees all that only
 * integrating needs, in the map too. */
Status assembler_retire(Assembler *assembler);

/* The rest are not collective. */

/* Lets the solving engine work on the assembler's matrices, and on others of their sparsity, while its back
 * end is active. The arguments are those of backend_create. A back end that is open already stays. */
Status assembler_open_backend(Assembler *assembler, const char *more_source, size_t more_bytes);
Backend *assembler_backend(const Assembler *assembler);

const Compute *assembler_compute(const Assembler *assembler);
const Sparsity *assembler_sparsity(const Assembler *assembler);
AssemblyCost assembler_cost(const Assembler *assembler);

/* Integrates weak forms of the caller's own on the assembler's devices, into an operator that starts as {0}
 * and must not outlive the assembler. `is_counted` makes that part of the cost of building the system. */
Status assemble_integrals(Assembler *assembler, const Integrals *integrals, const State *state,
                          bool is_counted, Operator *op);

/* Makes the next call of `assemble` integrate everything. */
void assembler_forget(Assembler *assembler);

/* From now on, what does not change keeps no inputs on the device once it is integrated. */
void assembler_save_memory(Assembler *assembler);

/* A PDE as the weak forms that are integrated for it. */
typedef struct {
  WeakForm stiffness; /* includes the load, unless `load` has it */
  WeakForm load;      /* kept apart if it follows t or other equations, so that the stiffness can stay */
  WeakForm mass;
  bool stiffness_changes; /* during the solve */
} SplitForms;

SplitForms split_forms(const Model *model, Pde pde, Linearisation kind);
