/* The BLAS that PETSc has brought into this process. The system chooses it when the program starts, so it is
 * looked up then, and not linked. */
#pragma once

#include <stddef.h>

/* Fortran's convention: arguments by address, matrices column by column, and the lengths of strings last. */
typedef struct {
  void (*sgemm)(const char *transpose_a, const char *transpose_b, const int *m, const int *n, const int *k,
                const float *alpha, const float *a, const int *lda, const float *b, const int *ldb,
                const float *beta, float *c, const int *ldc, size_t, size_t);
  void (*saxpy)(const int *n, const float *alpha, const float *x, const int *incx, float *y, const int *incy);
  char *library; /* its file, and what it says of itself; null if none is loaded. The caller frees it. */
} Blas;

Blas blas_find(void);
