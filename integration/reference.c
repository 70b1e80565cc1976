#include "integration/reference.h"

#include "mesh/sample/quadrature.h"

/* The second derivative of each of the cell's shape functions by x, y, z, contracted with K: [3][3]. */
static void contract_hessians(const Mesh *mesh, const Sample *sample, const double *k, double *contracted) {
  double hessians[MAX_CELL_NODES][3][3], bend[3][3][3] = {0}; /* bend: of each coordinate */
  cell_hessians(sample->type, sample->reference, hessians);
  for (int i = 0; i < sample->node_count; i++)
    for (int d = 0; d < 3; d++)
      for (int rs = 0; rs < 9; rs++)
        bend[d][rs / 3][rs % 3] +=
            hessians[i][rs / 3][rs % 3] * (mesh->coordinates[sample->nodes[i]][d] - sample->position[d]);
  for (int i = 0; i < sample->node_count; i++) {
    double gradient[3];
    sample_gradient(sample, i, gradient);
    contracted[i] = 0;
    for (int r = 0; r < 3; r++)
      for (int s = 0; s < 3; s++) {
        double second = hessians[i][r][s];
        for (int d = 0; d < 3; d++) second -= gradient[d] * bend[d][r][s];
        for (int de = 0; de < 9; de++)
          contracted[i] += k[de] * sample->inverse[r][de / 3] * second * sample->inverse[s][de % 3];
      }
  }
}

/* `local` says which of the cell's nodes each of the element's n is. */
static void add_point(const Sample *sample, const double *terms, const double *curvature, const int *local,
                      int n, ElementSystem *element) {
  double shape[MAX_CELL_NODES][FORM_SIZE];
  for (int i = 0; i < n; i++) {
    shape[i][FORM_VALUE] = sample->shapes->value[local[i]];
    sample_gradient(sample, local[i], &shape[i][FORM_DX]);
  }
  for (int i = 0; i < n; i++)
    for (int a = 0; a < FORM_SIZE; a++) {
      const double test = sample->weight * shape[i][a];
      element->load[i] += test * terms[WEAK_FORM_LOAD + a];
      for (int j = 0; j < n; j++) {
        for (int b = 0; b < FORM_SIZE; b++)
          element->matrix[i][j] += test * terms[FORM_SIZE * a + b] * shape[j][b];
        if (a >= FORM_DX)
          element->matrix[i][j] -= test * terms[WEAK_FORM_STREAMLINE + a - FORM_DX] * curvature[j];
      }
    }
}

void reference_integrate(const Integral *integral, int32_t k, const State *state, ElementSystem *element) {
  const Block alone = {integral->block->type, integral->block->medium, 1, &integral->block->members[k]};
  const int n = cell_info(alone.type)->node_count;
  const Formula *terms[WEAK_FORM_LENGTH];
  weak_form_list(&integral->form, terms);
  *element = (ElementSystem){0};
  EACH_POINT (point, &alone, state, RULE_SOLVE, terms, WEAK_FORM_LENGTH) {
    const Side *sides = cell_info(point.sample->type)->sides;
    int local[MAX_CELL_NODES];
    for (int i = 0; i < n; i++)
      local[i] =
          block_has_faces(state->mesh, &alone) ? sides[state->mesh->faces[point.member].side].nodes[i] : i;
    double curvature[MAX_CELL_NODES] = {0};
    if (weak_form_has_curvature(&integral->form))
      contract_hessians(state->mesh, point.sample, &point.values[WEAK_FORM_DIFFUSIVITY], curvature);
    add_point(point.sample, point.values, curvature, local, n, element);
  }
}
