/* An image under a 5 x 5 filter: a warm-up from the course of Gao, Dimitrov, Kong and Zhou (2008). */
#include "lab/experiment.h"

#include <string.h>

#include "lab/convolution/1-naive.cl.h"
#include "lab/convolution/2-tiled.cl.h"
#include "lab/convolution/3-unrolled.cl.h"

enum { WIDTH = 5, BORDER = WIDTH - 1 };

static double shape(long n, Operand operands[OPERAND_COUNT]) {
  operands[0] = (Operand){.name = "image", .rows = n + BORDER, .columns = n + BORDER};
  operands[1] = (Operand){.name = "filter", .rows = WIDTH, .columns = WIDTH};
  operands[OUTPUT] = (Operand){"result", "row", "column", .rows = n, .columns = n};
  return 2.0 * WIDTH * WIDTH * (double)n * (double)n;
}

static void reference(Operand operands[OPERAND_COUNT]) {
  const long n = operands[OUTPUT].rows;
  const double *image = operands[0].values, *filter = operands[1].values;
  double *result = operands[OUTPUT].values;
#pragma omp parallel for
  for (long row = 0; row < n; row++)
    for (int i = 0; i < WIDTH; i++)
      for (int j = 0; j < WIDTH; j++)
        for (long column = 0; column < n; column++)
          result[row * n + column] += filter[i * WIDTH + j] * image[(row + i) * (n + BORDER) + column + j];
}

static void plain_loop(const HostJob *job) {
  const long n = job->size;
  const float *image = job->inputs[0], *filter = job->inputs[1];
  float *result = job->output;
  for (long row = 0; row < job->rows; row++)
    for (long column = 0; column < n; column++) {
      float sum = 0;
      for (int i = 0; i < WIDTH; i++)
        for (int j = 0; j < WIDTH; j++)
          sum += filter[i * WIDTH + j] * image[(row + i) * (n + BORDER) + column + j];
      result[row * n + column] = sum;
    }
}

/* A BLAS has no convolution. But a row of the result is a weighted sum of 25 shifted rows of the image, which
 * takes the same operations and copies nothing. */
static void call_blas(const HostJob *job) {
  const int n = (int)job->size, step = 1;
  const float *image = job->inputs[0], *filter = job->inputs[1];
  for (long row = 0; row < job->rows; row++) {
    float *result = (float *)job->output + row * n;
    memset(result, 0, (size_t)n * sizeof *result);
    for (int i = 0; i < WIDTH; i++)
      for (int j = 0; j < WIDTH; j++)
        job->blas->saxpy(&n, &filter[i * WIDTH + j], &image[(row + i) * (n + BORDER) + j], &step, result,
                         &step);
  }
}

const Experiment CONVOLUTION_EXPERIMENT = {
    .name = "convolution",
    .signature = "kernel void convolution(int n, global const float *image, global const float *filter, "
                 "global float *result)",
    .size_unit = "rows and columns",
    .dimensions = 2,
    .gpu_size = 2048,
    .cpu_size = 1024,
    .rungs = (const Rung[]){{"naive", LAB_CONVOLUTION_1_NAIVE_CL},
                            {"tiled", LAB_CONVOLUTION_2_TILED_CL},
                            {"unrolled", LAB_CONVOLUTION_3_UNROLLED_CL},
                            {0}},
    .loop = {"four nested loops, on one core", PRECISION_SINGLE, plain_loop},
    .blas = {"25 calls of saxpy for each row", PRECISION_SINGLE, call_blas},
    .shape = shape,
    .reference = reference,
};
