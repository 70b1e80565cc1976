/* One problem on its way through the pipeline. Every function is collective. */
#pragma once

#include "app/run/context.h"
#include "mesh/sample/field.h"
#include "solver/solver.h"

typedef struct Case Case;
struct Case {
  Context *context;
  Problem *problem; /* borrowed */
  Communicator comm;
  const Mesh *mesh;
  Mesh *own_mesh;   /* null when the mesh is that of the problem that refers to this one */
  const Case *user; /* the case that needs this one for a field, or null */
  Case **sources;   /* [field_count]: the problems that were solved for fields, or null */
  Field **fields;   /* [field_count] */
  Media *media;
  System *system;
  Compute compute;
  Outcome outcome;
  State state; /* after a solve, the final one */
  double *u;   /* [node_count]: what `state` points to once the system is gone */
};

/* Reads the command's problem file, with its --set and <compute> overrides, and further settings if any. */
Status case_read_problem(const Invocation *call, const char *setting, Problem **problem);

/* Mesh, fields, materials, numbering and pattern. With `will_solve`, PETSc and the devices start meanwhile.
 */
Status case_open(Context *context, Problem *problem, bool will_solve, Case **opened);

/* The same on a mesh from meshing_load, which it takes. */
Status case_open_on(Context *context, Problem *problem, Mesh **whole, Case **opened);
void case_close(Case **handle);

/* Chooses devices and compiles kernels. It may be called again with another spec. */
Status case_compile(Case *opened, const ComputeSpec *spec);

/* Fills `outcome` and `state`. The settings may be null; the command line's PETSc options are added. */
Status case_solve(Case *opened, const SolveSettings *given);

/* Resolves every `auto` for this case, once the context has started. Not collective. */
Status case_choose_compute(const Case *opened, const ComputeSpec *spec, Compute *compute);
