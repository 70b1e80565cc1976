/* Layers that thin to nothing. The sweep treats them as any other, so that some of its vertical edges have no
 * length. These functions prepare the surfaces and the plan for that, and then mend the cells.
 * They are listed in the order of their use. */
#pragma once

#include "mesh/import/sweep.h"

/* Lowers or lifts the top of a pinching layer onto the surface below it, wherever it is not clearly above. */
void pinch_settle_top(const RawMesh *plan, const LayerStack *stack, int layer);

/* Whether a layer has some thickness at any corner of the plan's cells. */
bool pinch_leaves_cells(const RawMesh *plan, const LayerStack *stack, int layer);

/* Cuts in two the quadrangles over which some layer cannot be hexahedra. Returns whether that added nodes,
 * whose surfaces must then be found. */
bool pinch_split_quadrangles(RawMesh *plan, const LayerStack *stack);

/* At second order, moves the surfaces between the corners so that no parabola dips through the one below. */
void pinch_settle_middles(const RawMesh *plan, const LayerStack *stack);

/* Merges the nodes of the swept solid that coincide, and rebuilds its cells and facets on those that are
 * left. The others stay, unused. */
Status pinch_collapse(const LayerStack *stack, const RawMesh *plan, RawMesh *solid);
