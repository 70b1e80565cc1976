/* What `check` finds, as a JSON document that grows step by step, so that a step that fails leaves what came
 * before. Only rank 0 has all of it. */
#pragma once

#include "app/run/case.h"

#include <jansson.h>

/* Adds "mesh", "regions", "boundaries", "parts" and "quality". Not collective. */
void inspect_mesh(const Mesh *whole, json_t *document);

/* Adds to each group what the problem lays on it. Collective. */
Status inspect_selections(const Case *opened, json_t *document);

/* Adds "peclet" and "divergence", if anything moves. Collective. */
void inspect_flow(const Model *model, const State *state, json_t *document);

void inspection_print(const Problem *problem, const json_t *document);
