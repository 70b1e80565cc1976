/* The Galerkin equations made monotone: mass is lumped, and K gets the least diffusion that leaves no
 * positive entry off its diagonal. What was changed is kept by edge, for a limiter to give back. */
#pragma once

#include "algebra/matrix.h"
#include "assembly/dof_map.h"

/* An edge of the matrix's graph: two coupled rows, of which we own at least one. */
typedef struct {
  int32_t i, j;
} Edge;

typedef struct {
  const DofMap *dofs;
  Matrix matrix;         /* L + diag(shift) */
  Vector mass, diagonal; /* M's row sums, and L's diagonal */
  Vector shift;          /* the caller's to set, for free rows; see low_order_apply_shift */
  Vector added;          /* the sum of `diffusion` over the edges of each of our rows */
  Vector throughput;     /* the fluid that passes through each of our rows */

  int32_t edge_count;
  Edge *edges;
  Edge *entries;      /* [edge_count]: where (i, j) and (j, i) are in the sparsity */
  double *diffusion;  /* [edge_count]: what was added */
  double *edge_mass;  /* [edge_count]: M's entries */
  int32_t *diagonals; /* [row_count]: where (i, i) is */
  Stamp mass_stamp, stiffness_stamp, diagonal_stamp;
} LowOrder;

LowOrder low_order_create(const DofMap *dofs, const Sparsity *sparsity);
void low_order_free(LowOrder *low);

/* Brings the matrix up to date with `shift`. */
void low_order_apply_shift(LowOrder *low);

/* The rest are collective. */

/* Follows the Galerkin matrices, where they have changed. `mass` may be null. */
void low_order_update(LowOrder *low, const Matrix *mass, const Matrix *stiffness);

/* Whether the shift outweighs L so far that Jacobi's sweeps converge quickly; and one such sweep. */
bool low_order_is_dominant(const LowOrder *low);
void low_order_sweep(const LowOrder *low, const Vector *load, Vector *x);
