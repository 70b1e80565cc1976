#include "assembly/afc/low_order.h"

#include "assembly/afc/parallel_edges.h"

LowOrder low_order_create(const DofMap *dofs, const Sparsity *sparsity) {
  const Layout *layout = &dofs->layout;
  const int32_t most = sparsity->entry_count / 2;
  LowOrder low = {dofs,
                  matrix_create(sparsity),
                  .edges = NEW(Edge, most),
                  .entries = NEW(Edge, most),
                  .diffusion = NEW(double, most),
                  .edge_mass = NEW(double, most),
                  .diagonals = NEW(int32_t, layout->row_count)};
  VECTORS_CREATE(layout, &low.mass, &low.diagonal, &low.shift, &low.added, &low.throughput);
  for (int32_t i = 0; i < layout->row_count; i++)
    EACH_ENTRY (k, sparsity, i) {
      const int32_t j = sparsity->columns[k];
      if (j == i) low.diagonals[i] = k;
      if (j <= i || !(layout_owns(layout, i) || layout_owns(layout, j))) continue;
      low.edges[low.edge_count] = (Edge){i, j};
      low.entries[low.edge_count++] = (Edge){k, sparsity_find(sparsity, j, i)};
    }
  return low;
}

void low_order_free(LowOrder *low) {
  FREE(low->edges, low->entries, low->diffusion, low->edge_mass, low->diagonals);
  VECTORS_FREE(&low->mass, &low->diagonal, &low->shift, &low->added, &low->throughput);
  matrix_free(&low->matrix);
}

void low_order_apply_shift(LowOrder *low) {
  if (!stamp_renew(&low->diagonal_stamp, vector_stamp(&low->shift))) return;
  const double *diagonal = vector_read(&low->diagonal), *shift = vector_read(&low->shift);
  double *entries = matrix_update(&low->matrix);
  for (int32_t row = 0; row < low->dofs->layout.row_count; row++)
    entries[low->diagonals[row]] = diagonal[row] + shift[row];
}

static void lump_mass(LowOrder *low, const Matrix *consistent) {
  const double *m = matrix_read(consistent);
  double *lumped = vector_clear(&low->mass);
  for (int32_t row = 0; row < low->dofs->layout.row_count; row++)
    EACH_ENTRY (k, consistent->sparsity, row) lumped[row] += m[k];
  vector_share(&low->mass);
  for (int32_t e = 0; e < low->edge_count; e++)
    low->edge_mass[e] = (m[low->entries[e].i] + m[low->entries[e].j]) / 2;
}

/* Discrete upwinding (Kuzmin and Turek 2002). Along each edge,
 *
 *     d_ij = max(k_ij, k_ji, 0),      l_ij = k_ij - d_ij,      l_ii = k_ii + sum_j d_ij.
 *
 * The added matrix is symmetric and its rows sum to zero, so it moves u about and creates none. */
static void upwind(LowOrder *low, const Matrix *stiffness) {
  matrix_copy(stiffness, &low->matrix);
  lump_across_parallel_edges(low->dofs, &low->matrix);
  double *l = matrix_update(&low->matrix), *diagonal = vector_write(&low->diagonal);
  double *added = vector_clear(&low->added), *throughput = vector_clear(&low->throughput);
  for (int32_t e = 0; e < low->edge_count; e++) {
    const Edge edge = low->edges[e];
    double *l_ij = &l[low->entries[e].i], *l_ji = &l[low->entries[e].j];
    const double d = low->diffusion[e] = LARGER(LARGER(*l_ij, *l_ji), 0), carried = fabs(*l_ij - *l_ji) / 2;
    *l_ij -= d, *l_ji -= d;
    added[edge.i] += d, added[edge.j] += d;
    throughput[edge.i] += carried, throughput[edge.j] += carried;
  }
  for (int32_t row = 0; row < low->dofs->layout.row_count; row++)
    diagonal[row] = l[low->diagonals[row]] + added[row];
  vector_share(&low->diagonal);
  low->diagonal_stamp = 0;
  low_order_apply_shift(low);
}

void low_order_update(LowOrder *low, const Matrix *mass, const Matrix *stiffness) {
  const Communicator *comm = low->dofs->layout.comm;
  if (mass && comm_any(comm, stamp_renew(&low->mass_stamp, matrix_stamp(mass)))) lump_mass(low, mass);
  if (comm_any(comm, stamp_renew(&low->stiffness_stamp, matrix_stamp(stiffness)))) upwind(low, stiffness);
}

bool low_order_is_dominant(const LowOrder *low) {
  const double *diagonal = vector_read(&low->diagonal), *shift = vector_read(&low->shift);
  bool stiff = false;
  for (int32_t row = 0; row < low->dofs->layout.free_count; row++)
    stiff |= !(fabs(diagonal[row]) < 1.4 * shift[row]);
  return !comm_any(low->dofs->layout.comm, stiff);
}

void low_order_sweep(const LowOrder *low, const Vector *load, Vector *x) {
  SCOPED(vector_free) Vector before = vector_clone(x);
  const double *entries = matrix_read(&low->matrix), *b = vector_read(load), *old = vector_read(&before);
  double *values = vector_update(x);
#pragma omp parallel for if (x->layout->free_count > THREADED_ROWS)
  for (int32_t row = 0; row < x->layout->free_count; row++)
    values[row] +=
        (b[row] - row_product(low->matrix.sparsity, entries, row, old)) / entries[low->diagonals[row]];
  vector_share(x);
}
