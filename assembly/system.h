/* The discrete equations  M du/dt + K u = b  at one state, with every row, fixed ones too.
 *
 * In a nonlinear problem K and b are linearised about the state: M du/dt + K u - b is the true residual
 * there, and K its derivative by u. What has not changed since the last build is not integrated again. */
#pragma once

#include "assembly/matrix/matrix.h"
#include "assembly/operator.h"
#include "common/clock.h"
#include "physics/model.h"

/* What a point source or an injection adds to one entry of K. */
typedef struct {
  int64_t entry;
  double addition, original;
} Patch;

/* Blocks whose terms use u or t are apart from those that are integrated once. A stiffness comes with its
 * load, unless that uses t. */
typedef enum {
  OPERATOR_STIFFNESS,
  OPERATOR_CHANGING_STIFFNESS,
  OPERATOR_LOAD,
  OPERATOR_MASS,
  OPERATOR_CHANGING_MASS,
  OPERATOR_COUNT
} OperatorKind;

typedef struct {
  Model model;
  Numbering numbering;
  Pattern pattern;
  Equation *equations; /* [media->count][CELL_TYPE_COUNT]; set for the blocks that we hold */
  bool is_nonlinear;
  double *slots;  /* the run's, and one more: */
  double *newton; /* 0 makes K Picard's matrix in place of the derivative */

  Matrix stiffness, mass;
  double *load; /* row vector */

  Precision precision;
  Stopwatch *watch;
  double seconds[WORK_KIND_COUNT]; /* of all builds so far */
  int integrations;

  Operator operators[OPERATOR_COUNT];
  double *u, *rate; /* [node_count]: what the model's state points to */
  bool solution_changed, is_built;
  int patch_count;
  Patch *patches;
} System;

/* Numbers the unknowns and finds the pattern. `fields` and `media` must outlive the system. */
Status system_create(const Problem *problem, const Mesh *mesh, const Media *media, Field *const *fields,
                     double *slots, const Communicator *comm, Stopwatch *watch, System **created);
void system_destroy(System **handle);

/* An equation as stiffness, load and mass, whether they change or not. Not collective. */
void system_forms(const System *system, Equation equation, WeakForm forms[OPERATOR_COUNT]);

/* Compiles the kernels. It may be called again, to integrate elsewhere. */
Status system_use(System *system, const Compute *compute);

/* Exchanges the operators for a set that was put aside in this way, or for {0}, and forgets what was built.
 * Whoever holds a set frees its operators. Both sets have one precision. Not collective. */
void system_swap_operators(System *system, Operator others[OPERATOR_COUNT]);

/* `u` and `rate` are row vectors; a null rate is zero. */
void system_set_state(System *system, double time, const double *u, const double *rate);

/* Brings matrices and load up to date with the state. */
Status system_build(System *system);

/* Frees what only integrating needs. Nothing may be integrated afterwards. */
void system_retire(System *system);

/* Makes the next build integrate everything. */
void system_forget(System *system);

/* Writes the fixed values at a time into a row vector. */
Status system_fix(System *system, double time, double *u);

static inline Equation *system_equation(const System *system, const Block *block) {
  return &system->equations[block->medium * CELL_TYPE_COUNT + block->type];
}
