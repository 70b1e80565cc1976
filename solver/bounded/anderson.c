#include "solver/bounded/anderson.h"

#include "common/memory.h"

#include <math.h>

void anderson_free(Anderson *anderson) {
  for (int k = 0; k < ANDERSON_DEPTH; k++) free(anderson->changes[k]), free(anderson->images[k]);
  free(anderson->change);
  free(anderson->image);
  *anderson = (Anderson){.numbering = anderson->numbering};
}

static void remember(Anderson *anderson, int slot, const double *x, const double *image) {
  const int32_t count = anderson->numbering->unknown_count;
  double **arrays[] = {&anderson->change, &anderson->image, &anderson->changes[slot],
                       &anderson->images[slot]};
  for (int k = 0; k < COUNT_OF(arrays); k++)
    if (!*arrays[k]) *arrays[k] = NEW(double, count);
  for (int32_t row = 0; row < count; row++) {
    anderson->changes[slot][row] = image[row] - x[row] - anderson->change[row];
    anderson->images[slot][row] = image[row] - anderson->image[row];
    anderson->change[row] = image[row] - x[row];
    anderson->image[row] = image[row];
  }
}

/* Adds the newest slot's products to the table, and gives those of the present change. */
static void multiply(Anderson *anderson, int slot, int depth, double *with_change) {
  double sums[ANDERSON_DEPTH][2] = {0};
  for (int k = 0; k < depth; k++) {
    const double *older = anderson->changes[k];
    double newest = 0, present = 0;
#pragma omp simd reduction(+ : newest, present)
    for (int32_t row = 0; row < anderson->numbering->unknown_count; row++) {
      newest += older[row] * anderson->changes[slot][row];
      present += older[row] * anderson->change[row];
    }
    sums[k][0] = newest, sums[k][1] = present;
  }
  comm_sum(anderson->numbering->comm, &sums[0][0], 2 * depth);
  for (int k = 0; k < depth; k++) {
    anderson->products[k][slot] = anderson->products[slot][k] = sums[k][0];
    with_change[k] = sums[k][1];
  }
}

/* Solves the normal equations in place. A direction that the others nearly span gets no weight. */
static void find_weights(const Anderson *anderson, int depth, double *weights) {
  double a[ANDERSON_DEPTH][ANDERSON_DEPTH];
  bool used[ANDERSON_DEPTH];
  for (int i = 0; i < depth; i++)
    for (int j = 0; j < depth; j++) a[i][j] = anderson->products[i][j];
  for (int k = 0; k < depth; k++) {
    used[k] = a[k][k] > 1e-10 * anderson->products[k][k];
    for (int i = 0; i < depth && used[k]; i++) {
      const double factor = i == k ? 0 : a[i][k] / a[k][k];
      for (int j = k; j < depth; j++) a[i][j] -= factor * a[k][j];
      weights[i] -= factor * weights[k];
    }
  }
  for (int k = 0; k < depth; k++) weights[k] = used[k] ? weights[k] / a[k][k] : 0;
}

void anderson_advance(Anderson *anderson, double *x, const double *image) {
  const int32_t count = anderson->numbering->unknown_count;
  const int depth = SMALLER(anderson->seen, ANDERSON_DEPTH);
  const int slot = LARGER(anderson->seen - 1, 0) % ANDERSON_DEPTH;
  double weights[ANDERSON_DEPTH];
  anderson->seen++;
  remember(anderson, slot, x, image);
  multiply(anderson, slot, depth, weights);
  find_weights(anderson, depth, weights);
  for (int32_t row = 0; row < count; row++) x[row] = image[row];
  for (int k = 0; k < depth; k++)
    for (int32_t row = 0; row < count; row++) x[row] -= weights[k] * anderson->images[k][row];
  numbering_share(anderson->numbering, x);
}
