/* Boundary conditions laid onto the mesh: which nodes are fixed, and what enters through which faces. */
#pragma once

#include "mesh/faces.h"
#include "physics/media.h"

/* Faces through which `supply - exchange u` enters: a Robin condition, or without `exchange` a Neumann one.
 */
typedef struct {
  const Condition *condition;
  Block block;
  const Formula *exchange, *supply;
  bool
      is_nodal; /* an <inflow> on interior faces, which has neither formula: its fluid is injected at nodes */
} RobinTerm;

/* exchange u - supply */
const Formula *robin_outflux(FormulaPool *pool, const RobinTerm *term);

/* Faces or cells whose nodes are held at a value: a Dirichlet condition. */
typedef struct {
  const Condition *condition;
  Block block;
} DirichletSet;

/* The faces of all Dirichlet conditions, and both sides of the interior ones. */
typedef struct {
  BlockList blocks;      /* by medium */
  int32_t count, *faces; /* their members, block by block */
} FixedFaces;

typedef struct {
  int robin_count, dirichlet_count;
  RobinTerm *robin;
  DirichletSet *dirichlet; /* in the order of the file: the later one wins */
  FixedFaces fixed_faces;
  int32_t *twins;                           /* [face_count]: as face_twins gives them */
  bool *face_is_fixed, *face_has_condition; /* [face_count]: on either side */
  int32_t *face_values; /* [face_count]: the <fixed> or <inflow> that gives the fluid there its u, or
                           NO_CONDITION */
  bool fixes_regions;
  int32_t *fixed_by; /* [node_count]: the winning entry of Problem.conditions, or -1 */
  unsigned uses;     /* of all values and coefficients, on any rank */
} Conditions;

/* `sealed` is [face_count], and marks the walls that an <inflow> leaves out. */
Status conditions_create(const Problem *problem, const Media *media, const State *state, const bool *sealed,
                         const Communicator *comm, Conditions *conditions);
void conditions_free(Conditions *conditions);

/* Writes the value of each fixed node at the state's time. `values` is [node_count]. */
Status conditions_fixed_values(const Conditions *conditions, const State *state, const Communicator *comm,
                               double *values);

/* Names the first place where a flux is not finite or a transfer coefficient is negative. */
Status conditions_check(const Conditions *conditions, const State *state, const Communicator *comm);
