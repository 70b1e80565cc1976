/* The flow through interior and periodic faces, where no fixed node or condition tells it: the residual of
 * the cells on the inner side. */
#pragma once

#include "solver/results/ledger.h"

typedef struct {
  bool *faces;     /* [face_count]: those cut */
  bool *inside;    /* [cell_count]: the cells on the inner side that touch them */
  BlockList cells; /* the same */
  double *beside;  /* [node_count]: each node's share of the area by which the inner side's border goes on */
} Cut;

/* Takes out of `chosen` the faces that need a cut. `cut->faces` stays null if no rank has one. */
Status cut_create(const System *system, const Selection *selection, bool *chosen, Cut *cut);
void cut_free(Cut *cut);

/* Our share of what leaves the inner side. */
double cut_diffusive_flow(const Cut *cut, const Ledger *ledger);
double cut_advective_flow(const Cut *cut, const Ledger *ledger, const Rates *rates);
