/* The geometry of a rule's points on the members of a block, with the shape functions tabulated once. Use it
 * through the loop in quadrature.h. */
#pragma once

#include "mesh/sample/sample.h"

typedef struct Sampler Sampler;
Sampler *sampler_create(const Mesh *mesh, const Block *block, RuleKind rule);
void sampler_destroy(Sampler **sampler);

/* The `count` samples of member k, good until the next call. */
const Sample *sampler_visit(Sampler *sampler, int32_t k, int *count);
