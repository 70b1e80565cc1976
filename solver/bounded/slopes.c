#include "solver/bounded/slopes.h"

#include "assembly/matrix/matrix.h"
#include "common/memory.h"
#include "common/vec3.h"

static void find_seams(Slopes *slopes) {
  const Numbering *numbering = slopes->pattern->numbering;
  SCRATCH double *repeats = NEW(double, numbering->row_count);
  for (int32_t node = 0; node < numbering->mesh->node_count; node++)
    if (numbering->mesh->masters[node] != node) repeats[numbering->node_rows[node]] = 1;
  numbering_share(numbering, repeats);
  for (int32_t row = 0; row < numbering->row_count; row++)
    EACH_ENTRY (k, slopes->pattern, row)
      if (repeats[slopes->pattern->columns[k]] > 0) slopes->on_seam[row] = 1;
  numbering_share(numbering, slopes->on_seam);
}

Slopes slopes_create(const Pattern *pattern) {
  const int32_t rows = pattern->numbering->row_count;
  Slopes slopes = {pattern, {NEW(double, rows), NEW(double, rows), NEW(double, rows)}, NEW(double, rows)};
  find_seams(&slopes);
  return slopes;
}

void slopes_free(Slopes *slopes) {
  for (int d = 0; d < 3; d++) free(slopes->gradient[d]);
  free(slopes->on_seam);
  *slopes = (Slopes){0};
}

static void find_offset(const Slopes *slopes, int32_t from, int32_t to, double offset[3]) {
  const Numbering *numbering = slopes->pattern->numbering;
  double(*points)[3] = numbering->mesh->coordinates;
  vec3_subtract(points[numbering->row_nodes[to]], points[numbering->row_nodes[from]], offset);
}

/* By least squares and Cramer's rule. The plane need not pass through the row's own value, or curvature along
 * a wall would tilt it across the wall. Periodic joins can leave all rows in one plane; their slope is zero.
 */
static void fit_row(Slopes *slopes, int32_t row, const double *u) {
  double spread[3][3] = {0}, moment[3] = {0}, offsets[3] = {0}, rises = 0, count = 0, offset[3], cofactors[3];
  EACH_ENTRY (k, slopes->pattern, row) {
    const int32_t column = slopes->pattern->columns[k];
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
  for (int a = 0; a < 3; a++) {
    vec3_cross(spread[(a + 1) % 3], spread[(a + 2) % 3], cofactors);
    const double determinant = vec3_dot(cofactors, spread[a]);
    const bool is_solid = determinant > 1e-13 * spread[0][0] * spread[1][1] * spread[2][2];
    slopes->gradient[a][row] = is_solid ? vec3_dot(cofactors, moment) / determinant : 0;
  }
}

void slopes_fit(Slopes *slopes, const double *u) {
  const Numbering *numbering = slopes->pattern->numbering;
#pragma omp parallel for if (numbering->row_count > THREADED_ROWS)
  for (int32_t row = 0; row < numbering->row_count; row++)
    if (numbering_owns(numbering, row)) fit_row(slopes, row, u);
  for (int d = 0; d < 3; d++) numbering_share(numbering, slopes->gradient[d]);
}

static double rise_along(const Slopes *slopes, int32_t row, const double offset[3]) {
  double *const *gradient = slopes->gradient;
  return gradient[0][row] * offset[0] + gradient[1][row] * offset[1] + gradient[2][row] * offset[2];
}

double slopes_lopsidedness(const Slopes *slopes, int32_t row) {
  double offset[3], rise = 0, fall = 0;
  EACH_ENTRY (k, slopes->pattern, row) {
    find_offset(slopes, row, slopes->pattern->columns[k], offset);
    const double change = rise_along(slopes, row, offset);
    rise = LARGER(rise, change), fall = LARGER(fall, -change);
  }
  return rise == fall || slopes->on_seam[row] > 0 ? 1 : fall / rise;
}

double slopes_wiggle(const Slopes *slopes, int32_t i, int32_t j, const double *u) {
  if (slopes->on_seam[i] + slopes->on_seam[j] > 0) return 0;
  double offset[3];
  find_offset(slopes, j, i, offset);
  return u[i] - u[j] - (rise_along(slopes, i, offset) + rise_along(slopes, j, offset)) / 2;
}
