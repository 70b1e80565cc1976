#include "mesh/sample/quadrature.h"

#include <omp.h>

void point_restrict(Point *point, int32_t first, int32_t end) {
  point->k = first - 1;
  point->end = SMALLER(end, point->over.block->count);
  point->q = point->count;
}

Point point_before_first(const Quadrature *over) {
  Point point = {.values = NEW(double, over->formula_count),
                 .over = *over,
                 .sampler = sampler_create(over->state->mesh, over->block, over->rule),
                 .tape = tape_create(over->formulas, over->formula_count)};
  point.tape->is_speculative = over->speculative;
  const int64_t chunks = (over->block->count + QUADRATURE_CHUNK - 1) / QUADRATURE_CHUNK;
  const int thread = over->in_threads ? omp_get_thread_num() : 0,
            threads = over->in_threads ? omp_get_num_threads() : 1;
  point_restrict(&point, chunks * thread / threads * QUADRATURE_CHUNK,
                 chunks * (thread + 1) / threads * QUADRATURE_CHUNK);
  return point;
}

void point_free(Point *point) {
  sampler_destroy(&point->sampler);
  tape_destroy(&point->tape);
  free(TAKE(point->values));
}

bool point_next(Point *point) {
  const Quadrature *over = &point->over;
  const Mesh *mesh = over->state->mesh;
  const bool values_stand = point->samples && !(point->tape->uses & USES_POINT);
  if (++point->q >= point->count) {
    do {
      if (++point->k >= point->end) return false;
    } while (over->owned_only && !mesh->cell_owned[block_cell(mesh, over->block, point->k)]);
    point->member = over->block->members[point->k];
    point->q = 0;
    if (!values_stand || !over->values_only)
      point->samples = sampler_visit(point->sampler, point->k, &point->count);
  }
  point->sample = &point->samples[point->q];
  if (!values_stand) sample_evaluate(point->sample, over->state, point->tape, point->values);
  return true;
}
