#include "assembly/afc/slopes.h"

#include "common/vec3.h"

/* No plane fits across a periodic boundary, where the position jumps, or across a contact, where u does. */
Slopes slopes_create(const DofMap *dofs, const Sparsity *sparsity) {
  const Mesh *mesh = dofs->mesh;
  Slopes slopes = {dofs, .sparsity = sparsity};
  VECTORS_CREATE(&dofs->layout, &slopes.gradient[0], &slopes.gradient[1], &slopes.gradient[2],
                 &slopes.on_seam);
  SCOPED(vector_free) Vector at_jump = vector_create(&dofs->layout);
  double *jumps = vector_update(&at_jump), *on_seam = vector_update(&slopes.on_seam);
  for (int32_t node = 0; node < mesh->node_count; node++)
    if (mesh->masters[node] != node) jumps[dofs->rows[node]] = 1;
  for (int32_t face = 0, nodes[MAX_FACE_NODES]; face < mesh->face_count; face++) {
    if (!mesh->faces[face].contact) continue;
    for (int i = mesh_face_nodes(mesh, face, nodes) - 1; i >= 0; i--) jumps[dofs->rows[nodes[i]]] = 1;
  }
  vector_share(&at_jump);
  for (int32_t row = 0; row < dofs->layout.row_count; row++)
    EACH_ENTRY (k, sparsity, row)
      if (jumps[sparsity->columns[k]] > 0) on_seam[row] = 1;
  vector_share(&slopes.on_seam);
  return slopes;
}

void slopes_free(Slopes *slopes) {
  VECTORS_FREE(&slopes->gradient[0], &slopes->gradient[1], &slopes->gradient[2], &slopes->on_seam);
}

static void find_offset(const Slopes *slopes, int32_t from, int32_t to, double offset[3]) {
  vec3_subtract(dof_position(slopes->dofs, to), dof_position(slopes->dofs, from), offset);
}

/* Fits the plane to a row's neighbours, by least squares and Cramer's rule. The plane need not pass through
 * the row's own value, or curvature along a wall would tilt it across the wall. Periodic joins can leave all
 * rows in one plane; their slope is then taken to be zero. */
static void fit_row(const Slopes *slopes, int32_t row, const double *u, double *const gradient[3]) {
  double spread[3][3] = {0}, moment[3] = {0}, offsets[3] = {0}, rises = 0, count = 0, offset[3], cofactors[3];
  EACH_ENTRY (k, slopes->sparsity, row) {
    const int32_t column = slopes->sparsity->columns[k];
    find_offset(slopes, row, column, offset);
    rises += u[column] - u[row], count++;
    for (int a = 0; a < 3; a++) {
      offsets[a] += offset[a];
      moment[a] += offset[a] * (u[column] - u[row]);
      for (int b = 0; b < 3; b++) spread[a][b] += offset[a] * offset[b];
    }
  }
  for (int a = 0; a < 3; a++) {
    moment[a] -= offsets[a] * rises / count;
    for (int b = 0; b < 3; b++) spread[a][b] -= offsets[a] * offsets[b] / count;
  }
  for (int a = slopes->dofs->mesh->facts.dimension; a < 3; a++) spread[a][a] = 1; /* no slope that way */
  for (int a = 0; a < 3; a++) {
    vec3_cross(spread[(a + 1) % 3], spread[(a + 2) % 3], cofactors);
    const double determinant = vec3_dot(cofactors, spread[a]);
    const bool is_solid = determinant > 1e-13 * spread[0][0] * spread[1][1] * spread[2][2];
    gradient[a][row] = is_solid ? vec3_dot(cofactors, moment) / determinant : 0;
  }
}

Planes slopes_fit(Slopes *slopes, const Vector *u) {
  const double *values = vector_read(u);
  double *gradient[3];
  for (int d = 0; d < 3; d++) gradient[d] = vector_update(&slopes->gradient[d]);
#pragma omp parallel for if (u->layout->row_count > THREADED_ROWS)
  for (int32_t row = 0; row < u->layout->row_count; row++)
    if (layout_owns(u->layout, row)) fit_row(slopes, row, values, gradient);
  for (int d = 0; d < 3; d++) vector_share(&slopes->gradient[d]);
  return (Planes){slopes, values, {gradient[0], gradient[1], gradient[2]}, vector_read(&slopes->on_seam)};
}

static double rise_along(const Planes *planes, int32_t row, const double offset[3]) {
  const double *const *gradient = planes->gradient;
  return gradient[0][row] * offset[0] + gradient[1][row] * offset[1] + gradient[2][row] * offset[2];
}

double plane_lopsidedness(const Planes *planes, int32_t row) {
  const Sparsity *sparsity = planes->slopes->sparsity;
  double offset[3], rise = 0, fall = 0;
  EACH_ENTRY (k, sparsity, row) {
    find_offset(planes->slopes, row, sparsity->columns[k], offset);
    const double change = rise_along(planes, row, offset);
    rise = LARGER(rise, change), fall = LARGER(fall, -change);
  }
  return rise == fall || planes->on_seam[row] > 0 ? 1 : fall / rise;
}

double plane_wiggle(const Planes *planes, int32_t i, int32_t j) {
  if (planes->on_seam[i] + planes->on_seam[j] > 0) return 0;
  double offset[3];
  find_offset(planes->slopes, j, i, offset);
  return planes->u[i] - planes->u[j] - (rise_along(planes, i, offset) + rise_along(planes, j, offset)) / 2;
}
