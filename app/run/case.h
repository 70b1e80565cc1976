/* One problem on its way through the pipeline. Every function is collective. */
#pragma once

#include "app/run/context.h"

#include "solver/solver.h"

typedef struct Case Case;
struct Case {
  Context *context;
  const Problem *problem;
  Communicator comm;
  const Mesh *mesh;
  Mesh *own_mesh;       /* null when the mesh is that of the case that reads this one */
  const Mesh *read_on;  /* the mesh of the case that reads this one, or null */
  const Case **sources; /* [field_count]: the cases whose solutions are fields here, or null */
  Solved *solved;       /* [field_count]: those of them that share our mesh */
  Field **fields;       /* [field_count] */
  double *slots;        /* [slot_count]: holds the results of the sources */
  FormulaPool *pool;    /* for the formulas that the run derives */
  Media *media;
  Model model;
  DofMap dofs;
  GatherMap map;
  Effort effort;
  Compute compute;
  Assembler *assembler;
  Outcome outcome;
  State state; /* the final one, after a solve */
};

/* Its mesh and its sources are for the caller to set. */
Case *case_create(Context *context, const Problem *problem, const Communicator *comm);
void case_destroy(Case **handle);

/* Lays fields, materials and conditions on the mesh, and numbers the unknowns. The sources must be solved. */
Status case_open(Case *opened);

/* Chooses devices and compiles kernels. */
Status case_compile(Case *opened);

/* Frees all that the cases which read this one do not need. They do need its model, for its flows. */
void case_keep_only_solution(Case *solved);

/* An assembler for this case on other devices than its own. `compute` must outlive it. */
Status case_create_assembler(Case *opened, const Compute *compute, Assembler **assembler);

/* Fills `outcome` and `state`. The log, the stopwatch and the command line's PETSc options are added to the
 * settings. */
Status case_solve(Case *opened, Assembler *assembler, SolveSettings settings);

/* Resolves every `auto` for this case, once the context has started. Not collective. */
Status case_choose_compute(const Case *opened, const ComputeSpec *spec, Compute *compute);
