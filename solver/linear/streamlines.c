/* The skew part of a matrix is its flow: a_ji - a_ij is what comes to row i from row j. Some walkers follow
 * that upstream, choosing among the neighbours by lot. Where the flow passes through, each soon reaches an
 * inlet. Where it runs in circles, they meet their own tracks. */
#include "solver/linear/streamlines.h"

enum { WALKERS = 32, MOST_STEPS = 3000, SHORTEST_LOOP = 60 };

/* They are doubles, for summing over the ranks. */
typedef struct {
  double row; /* among the free rows of all ranks; or one of the two ends */
  double steps;
} Walker;

enum { STOPPED = -1, LOOPED = -2 };

/* The column to go on to, or STOPPED where diffusion, storage or a reaction has taken over from the flow. */
static int32_t step_upstream(const Sparsity *sparsity, const double *a, int32_t row, double lot) {
  double inflow = 0, sum = 0;
  EACH_ENTRY (k, sparsity, row)
    inflow += fmax(a[sparsity_find(sparsity, sparsity->columns[k], row)] - a[k], 0), sum += a[k];
  if (!(inflow > 0.1 * a[sparsity_find(sparsity, row, row)])) return STOPPED;
  double left = lot * (inflow + fmax(sum, 0));
  EACH_ENTRY (k, sparsity, row)
    if ((left -= fmax(a[sparsity_find(sparsity, sparsity->columns[k], row)] - a[k], 0)) < 0)
      return sparsity->columns[k];
  return STOPPED;
}

/* Walks on for as long as the rows are ours. `tracks` is [free_count]: who last passed, and at which step. */
static void walk(const Matrix *matrix, int number, Walker *walker, int32_t *tracks) {
  const Layout *layout = matrix->sparsity->layout;
  int32_t row = (int32_t)((int64_t)walker->row - layout->first_free);
  while (row >= 0 && row < layout->free_count && walker->steps < MOST_STEPS) {
    const int32_t own = 1 + number * MOST_STEPS, track = own + (int32_t)walker->steps++;
    if (tracks[row] >= own && tracks[row] < track - SHORTEST_LOOP) {
      walker->row = LOOPED;
      return;
    }
    tracks[row] = track;
    const double lot = ldexp((double)(stamp_add(STAMP_OF_NOTHING, &track, sizeof track) >> 11), -53);
    row = step_upstream(matrix->sparsity, matrix_read(matrix), row, lot);
  }
  const bool is_ghost = row >= layout->free_count && row < layout->first_fixed;
  walker->row = is_ghost ? layout->ghost_numbers[row - layout->free_count] : STOPPED;
}

bool has_closed_streamlines(const Matrix *matrix) {
  const Layout *layout = matrix->sparsity->layout;
  SCRATCH int32_t *tracks = NEW(int32_t, layout->free_count);
  Walker walkers[WALKERS];
  for (int w = 0; w < WALKERS; w++)
    walkers[w] = (Walker){floor(fmod(0.3 + w * M_SQRT2, 1) * (double)layout->total_free), 0};

  /* In each round, whoever holds a walker moves it, and then all ranks learn where it is. */
  for (int looped = 0, walking = WALKERS; looped < 2;) {
    if (walking == 0) return false;
    for (int w = 0; w < WALKERS; w++) {
      const double row = walkers[w].row - (double)layout->first_free;
      if (row >= 0 && row < layout->free_count)
        walk(matrix, w, &walkers[w], tracks);
      else if (walkers[w].row >= 0 || layout->comm->rank > 0)
        walkers[w] = (Walker){0};
    }
    comm_sum(layout->comm, &walkers->row, 2 * WALKERS);
    looped = walking = 0;
    for (int w = 0; w < WALKERS; w++) looped += walkers[w].row == LOOPED, walking += walkers[w].row >= 0;
  }
  return true;
}
