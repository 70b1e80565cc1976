#include "app/output/cell_data.h"

#include "common/memory.h"

static void sample_centres(const Block *block, const State *state, const Formula *const formulas[3],
                           int threads, double *vectors) {
#pragma omp parallel num_threads(threads) if (block->count > WORTH_THREADS)
  {
    Tape *tape = tape_create(formulas, 3);
    Sampler *sampler = sampler_create(state->mesh, block, RULE_CENTRE);
    const Sample *sample = NULL;
#pragma omp for schedule(static)
    for (int32_t k = 0; k < block->count; k++) {
      int count = 0;
      if (!sample || tape->uses & USES_POINT) sample = sampler_visit(sampler, k, &count);
      sample_evaluate(sample, state, tape, vectors + 3 * (size_t)block->members[k]);
    }
    sampler_destroy(&sampler);
    tape_destroy(&tape);
  }
}

double *cell_vectors(const Snapshot *snapshot, CellVector which, int threads) {
  const Media *media = snapshot->media;
  double *vectors = NEW(double, 3 * (size_t)snapshot->state.mesh->cell_count);
  for (int b = 0; b < media->blocks.count; b++) {
    const Block *block = &media->blocks.blocks[b];
    const Medium *medium = &media->media[block->medium];
    sample_centres(block, &snapshot->state,
                   which == VECTOR_FLUX ? media->flux.formulas[block->medium] : medium->velocity, threads,
                   vectors);
  }
  return vectors;
}

int32_t group_number(const Mesh *mesh, int32_t group) {
  if (mesh->groups[group].number > 0) return mesh->groups[group].number;
  int64_t highest = 0;
  for (int32_t g = 0; g < mesh->group_count; g++) highest = LARGER(highest, mesh->groups[g].number);
  return (int32_t)((highest + 1 + group) % INT32_MAX);
}

int32_t zone_main_group(const Mesh *mesh, int32_t zone) {
  int32_t smallest = -1;
  for (int32_t i = 0; i < mesh->zones[zone].group_count; i++) {
    const int32_t group = mesh->zones[zone].groups[i];
    if (smallest < 0 || mesh->groups[group].count < mesh->groups[smallest].count) smallest = group;
  }
  return smallest;
}
