/* Algebraic multigrid on a device, set-up included: aggregates (aggregation.h) give the levels, ILU (ilu.h)
 * smooths on each, and a K-cycle joins them. Failures are kept by the runner. */
#pragma once

#include "solver/multigrid/sparse.h"

typedef struct Multigrid Multigrid;

/* The kernels of this folder, for backend_create. The caller frees the text. */
char *multigrid_source(void);

/* About how much device memory a solve takes, besides the matrix. */
size_t multigrid_bytes(const Sparsity *sparsity);

/* Chooses the aggregates for this matrix, and sets every level up. Gives null if they do not shrink it. */
Multigrid *multigrid_create(Runner *runner, Sparse a);
void multigrid_destroy(Multigrid **handle);

/* Sets the levels up for new values, on the same aggregates. */
void multigrid_refresh(Multigrid *multigrid, Sparse a);

/* Writes an approximation of A^-1 b to x. It is not linear in b, so the method around it must be a flexible
 * one. The values may be newer than those that it was set up for. */
void multigrid_apply(Multigrid *multigrid, Sparse a, Array *b, Array *x);

/* With one level, it is the inverse. */
int multigrid_level_count(const Multigrid *multigrid);
