/* Point sources and wells, shared out among the points of the mesh where they act. */
#pragma once

#include "physics/media.h"

/* One such point, in one of our cells. */
typedef struct {
  int source; /* in Problem.point_sources */
  int32_t cell;
  double reference[3];
  double share; /* of the source's rate: over the ranks, those that are `ours` add up to 1 */
  bool ours;    /* true on one rank only */

  /* At the state that sources_update last saw: */
  int node_count;
  int32_t nodes[MAX_CELL_NODES]; /* masters */
  double shapes[MAX_CELL_NODES];
  double rate, slope; /* our share of the rate, and its derivative by u */
  double u, value;    /* the solution here, and what a well injects */
} Tap;

typedef struct {
  const Problem *problem;
  const Media *media;
  int tap_count;
  Tap *taps;
  Tape **tapes; /* [point_source_count]: rate, slope, value */
  unsigned uses;
} Sources;

Status sources_create(const Problem *problem, const Media *media, const State *state,
                      const Communicator *comm, Sources *sources);
void sources_free(Sources *sources);

/* These two are not collective. */
void sources_update(Sources *sources, const State *state);
Status sources_check(const Sources *sources);

static inline bool tap_is_well(const Sources *sources, const Tap *tap) {
  return sources->problem->point_sources[tap->source].is_well;
}

/* Runs a tape at one point of a cell. */
void evaluate_in_cell(const State *state, int32_t cell, const double reference[3], Tape *tape,
                      double *results);
