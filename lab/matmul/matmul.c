/* The product of two square matrices: a warm-up from the course of Gao, Dimitrov, Kong and Zhou (2008). */
#include "common/memory.h"
#include "lab/experiment.h"

#include "lab/matmul/1-naive.cl.h"
#include "lab/matmul/2-tiled.cl.h"
#include "lab/matmul/3-wide.cl.h"

static double shape(long n, Operand operands[OPERAND_COUNT]) {
  operands[0] = (Operand){.name = "a", .rows = n, .columns = n};
  operands[1] = (Operand){.name = "b", .rows = n, .columns = n};
  operands[OUTPUT] = (Operand){"c", "row", "column", .rows = n, .columns = n};
  return 2.0 * (double)n * (double)n * (double)n;
}

/* A band of rows of c stays in the cache while b passes by once. */
static void reference(Operand operands[OPERAND_COUNT]) {
  const long n = operands[OUTPUT].rows, band = 16;
  const double *a = operands[0].values, *b = operands[1].values;
  double *c = operands[OUTPUT].values;
#pragma omp parallel for
  for (long top = 0; top < n; top += band)
    for (long k = 0; k < n; k++)
      for (long row = top; row < SMALLER(top + band, n); row++) {
        const double factor = a[row * n + k];
        for (long column = 0; column < n; column++) c[row * n + column] += factor * b[k * n + column];
      }
}

static void plain_loop(const HostJob *job) {
  const long n = job->size;
  const float *a = job->inputs[0], *b = job->inputs[1];
  float *c = job->output;
  for (long row = 0; row < job->rows; row++)
    for (long column = 0; column < n; column++) {
      float sum = 0;
      for (long k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
      c[row * n + column] = sum;
    }
}

/* A BLAS reads our rows as columns, and so is asked for the transpose: c' = b' a'. */
static void call_blas(const HostJob *job) {
  const int n = (int)job->size, rows = (int)job->rows;
  const float one = 1, zero = 0;
  job->blas->sgemm("N", "N", &n, &rows, &n, &one, job->inputs[1], &n, job->inputs[0], &n, &zero, job->output,
                   &n, 1, 1);
}

const Experiment MATMUL_EXPERIMENT = {
    .name = "matmul",
    .signature = "kernel void matmul(int n, global const float *a, global const float *b, global float *c)",
    .size_unit = "rows and columns",
    .dimensions = 2,
    .gpu_size = 2048,
    .cpu_size = 512,
    .rungs = (const Rung[]){{"naive", LAB_MATMUL_1_NAIVE_CL},
                            {"tiled", LAB_MATMUL_2_TILED_CL},
                            {"wide", LAB_MATMUL_3_WIDE_CL},
                            {0}},
    .loop = {"three nested loops, on one core", PRECISION_SINGLE, plain_loop},
    .blas = {"one call of sgemm", PRECISION_SINGLE, call_blas},
    .shape = shape,
    .reference = reference,
};
