/* Boundary conditions laid onto the mesh: which nodes are fixed, and what enters through which faces. */
#pragma once

#include "physics/media.h"

/* Faces through which `supply - exchange u` enters: a Robin condition, or without `exchange` a Neumann one.
 */
typedef struct {
  const Condition *condition;
  Block block;
  const Formula *exchange, *supply;
} RobinTerm;

/* Faces or cells whose nodes are held at a value: a Dirichlet condition. */
typedef struct {
  const Condition *condition;
  Block block;
} DirichletSet;

typedef struct {
  int robin_count, dirichlet_count;
  RobinTerm *robin;
  DirichletSet *dirichlet; /* in the order of the file: the later one wins */
  bool *face_is_fixed;     /* [face_count] */
  int32_t *fixed_by;       /* [node_count]: the winning entry of Problem.conditions, or -1 */
  unsigned uses;           /* of all values and coefficients, on any rank */
} Conditions;

Status conditions_create(const Problem *problem, const Media *media, const State *state,
                         const Communicator *comm, Conditions *conditions);
void conditions_free(Conditions *conditions);

/* Writes the value of each fixed node at the state's time. `values` is [node_count]. */
Status conditions_fixed_values(const Conditions *conditions, const State *state, const Communicator *comm,
                               double *values);

/* Names the first place where a flux is not finite or a transfer coefficient is negative. */
Status conditions_check(const Conditions *conditions, const State *state, const Communicator *comm);

/* m v . n: the fluid that leaves through a face, per area. */
const Formula *fluid_outflux(FormulaPool *pool, const Medium *medium);
