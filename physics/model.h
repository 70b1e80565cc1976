/* A problem laid onto its mesh, at one state. */
#pragma once

#include "physics/fluid.h"

/* `coefficient (value - u)` enters at one node. */
typedef struct {
  int32_t node; /* a master that we own */
  int32_t face; /* the <inflow> face that it corrects, or -1 */
  int source;   /* the well that injects, or -1 */
  double coefficient, value;
} Injection;

typedef struct {
  const Problem *problem;
  const Mesh *mesh;
  const Media *media;
  const Communicator *comm;
  State state;
  Conditions conditions;
  Sources sources;
  Fluid fluid;
  int injection_count;
  Injection *injections;
  double injection_time; /* at which they were found; NaN before that */
  unsigned uses;         /* of everything in the equation and its conditions */
} Model;

/* The model keeps a copy of `state`, whose arrays the caller goes on filling. */
Status model_create(const Problem *problem, const Media *media, const State *state, const Communicator *comm,
                    Model *model);
void model_free(Model *model);

/* Brings sources and injections up to date with the state. */
void model_update(Model *model);

/* The same for the fluid, which only budgets and some injections need. */
const Fluid *model_fluid(Model *model);

/* Names the first formula whose value at the state is unphysical. */
Status model_check(const Model *model);
