/* The flow through interior and periodic faces, where no fixed node or condition tells it: the residual of
 * the cells on the inner side. */
#pragma once

#include "solver/results/balance.h"

typedef struct {
  bool *faces;     /* [face_count]: those that the flow is wanted through */
  bool *inside;    /* [cell_count]: the cells on the inner side that touch them */
  BlockList cells; /* the same */
  double
      *shares; /* [node_count]: how much of each node's flow passes our faces, and not others beside them */
} InteriorFlux;

/* Takes out of `chosen` the faces that need this. `flux->faces` stays null if no rank has one. */
Status interior_flux_create(const Balance *balance, const Selection *selection, bool *chosen,
                            InteriorFlux *flux);
void interior_flux_free(InteriorFlux *flux);

/* Our share of what leaves the inner side. Collective. */
double interior_diffusive_flow(const InteriorFlux *flux, const Balance *balance, const State *state,
                               const Rates *rates);
double interior_advective_flow(const InteriorFlux *flux, const Balance *balance, const State *state,
                               const Rates *rates);
