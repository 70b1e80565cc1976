#include "solver/bounded/lopsided.h"

#include "common/memory.h"
#include "common/vector.h"

static const double *position(const Pattern *pattern, int32_t row) {
  return pattern->numbering->mesh->coordinates[pattern->numbering->row_nodes[row]];
}

/* By least squares and Cramer's rule, up to a positive factor. */
static void fit_gradient(const Pattern *pattern, int32_t row, const double *u, double gradient[3]) {
  double spread[3][3] = {0}, moment[3] = {0}, offset[3];
  EACH_ENTRY (k, pattern, row) {
    vector_subtract(position(pattern, pattern->columns[k]), position(pattern, row), offset);
    for (int a = 0; a < 3; a++) {
      moment[a] += offset[a] * (u[pattern->columns[k]] - u[row]);
      for (int b = 0; b < 3; b++) spread[a][b] += offset[a] * offset[b];
    }
  }
  for (int a = 0; a < 3; a++) {
    double cofactors[3];
    vector_cross(spread[(a + 1) % 3], spread[(a + 2) % 3], cofactors);
    gradient[a] = vector_dot(cofactors, moment);
  }
}

double lopsidedness(const Pattern *pattern, int32_t row, const double *u) {
  double gradient[3], offset[3], rise = 0, fall = 0;
  fit_gradient(pattern, row, u, gradient);
  EACH_ENTRY (k, pattern, row) {
    vector_subtract(position(pattern, pattern->columns[k]), position(pattern, row), offset);
    const double change = vector_dot(gradient, offset);
    rise = LARGER(rise, change), fall = LARGER(fall, -change);
  }
  return rise == fall ? 1 : fall / rise;
}
