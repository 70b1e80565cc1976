/* What `check` finds, as a JSON document that grows step by step, so that a step that fails leaves what came
 * before. Only rank 0 has all of it. */
#pragma once

#include "app/run/case.h"
#include "mesh/survey/quality.h"

#include <jansson.h>

/* Adds "mesh", "regions", "boundaries", "parts" and "quality". Not collective. */
void inspect_mesh(const Mesh *whole, json_t *document);

/* Adds to each group what the problem lays on it. With named equations or contacts, it also lists all that in
 * "selections". Collective. */
Status inspect_selections(const Case *opened, json_t *document);

/* Adds "equations", with their order and couplings if they have any. Not collective. */
void inspect_equations(const System *system, json_t *document);

/* Adds "peclet" and "divergence" for each flow that is known before solving. Collective. */
void inspect_flows(const System *system, json_t *document);

json_t *describe_worst_cell(const WorstCell *worst);

void inspection_print(const Problem *problem, const json_t *document);
