/* A problem laid onto its mesh: its materials, conditions and sources, and the weak forms that follow. */
#pragma once

#include "physics/conditions.h"
#include "physics/sources.h"
#include "physics/totals.h"
#include "physics/weak_form.h"

typedef struct Model {
  const Problem *problem;
  const Mesh *mesh;
  const Communicator *comm;
  const Media *media;
  FormulaPool *pool;    /* for derived formulas */
  State start;          /* the time at the start, the fields and the results of other problems; no solution */
  const Solved *solved; /* [field_count] */
  Conditions conditions;
  Sources sources;
  Totals *totals;
  Pde *pdes;     /* [media->count][CELL_TYPE_COUNT]; set for the blocks that we hold */
  unsigned uses; /* of everything in the equation and its conditions */
  bool is_nonlinear;
  bool has_nonlinear_storage;  /* which may have no slope at the first state, and yet set the level of u */
  bool needs_chord;            /* flux correction lumps a storage that is not linear */
  Linearisation linearisation; /* the one that its method starts with */

  /* What was last found for a state, kept for the next call of fluid_at or injections_at. */
  struct Fluid *fluid;
  struct Injections *injections;
} Model;

Status model_create(const Problem *problem, const Media *media, const State *start, const Solved *solved,
                    const Communicator *comm, Model *model);
void model_free(Model *model);

/* A new state with no solution. Collective. */
State model_state(const Model *model, double time);

/* Names the first formula whose value at the state is unphysical. */
Status model_check(const Model *model, const State *state);

static inline const Pde *model_pde(const Model *model, const Block *block) {
  return &model->pdes[block->medium * CELL_TYPE_COUNT + block->type];
}

/* Everything that is integrated: the blocks of cells, and then those of faces with a Robin term. */
typedef struct {
  const Block *block;
  Pde pde;
} ModelPart;

int model_part_count(const Model *model);
ModelPart model_part(const Model *model, int index);
