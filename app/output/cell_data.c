#include "app/output/cell_data.h"

#include "mesh/sample/quadrature.h"

double *cell_vectors(const Snapshot *snapshot, CellVector which, int threads) {
  const Media *media = snapshot->media;
  double *vectors = NEW(double, 3 * (size_t)snapshot->state.mesh->cell_count);
  for (const Block *block = media->blocks.blocks; block != media->blocks.blocks + media->blocks.count;
       block++) {
    const Formula *const *formulas =
        which == VECTOR_FLUX ? media->flux.formulas[block->medium] : media->media[block->medium].velocity;
#pragma omp parallel num_threads(threads) if (block->count > WORTH_THREADS)
    EACH_POINT (centre, block, &snapshot->state, RULE_CENTRE, formulas, 3, .values_only = true,
                .in_threads = true)
      for (int d = 0; d < 3; d++) vectors[3 * (size_t)centre.member + d] = centre.values[d];
  }
  return vectors;
}

int32_t group_number(const Mesh *mesh, int32_t group) {
  if (mesh->groups[group].number > 0) return mesh->groups[group].number;
  int64_t highest = 0;
  for (int32_t g = 0; g < mesh->group_count; g++) highest = LARGER(highest, mesh->groups[g].number);
  return (int32_t)((highest + 1 + group) % INT32_MAX);
}
