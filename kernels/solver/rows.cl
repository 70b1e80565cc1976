/* What is computed from one row of a matrix. This is C as well as OpenCL C, so that algebra/matrix.c does the
 * same arithmetic on the host, to the bit. */

/* As Sparsity in algebra/sparsity.h, with the values. The last part holds the fixed columns. */
enum { ROW_PARTS = 3 };
typedef struct {
  int row_count;
  GLOBAL const int *starts, *columns;
  GLOBAL const double *values;
} Rows;

#define EACH_TERM(k, a, row, first_part)                                                \
  for (int run = (first_part) * (a).row_count + (row); run < ROW_PARTS * (a).row_count; \
       run += (a).row_count)                                                            \
    for (int k = (a).starts[run], end_of_##k = (a).starts[run + 1]; k < end_of_##k; k++)

/* As a share of a row's size, the residual that rounding leaves as a rule, and at worst. */
#define USUAL_ROUNDING (2 * DBL_EPSILON)
#define WORST_ROUNDING (8 * DBL_EPSILON)

/* sum a_ij x_j, and to `size` the sum of the terms' magnitudes. A null x is all ones. */
STEP double add_up_row(Rows a, int row, GLOBAL const double *x, double *size) {
  double sum = 0;
  *size = 0;
  EACH_TERM(k, a, row, 0) {
    const double term = x ? a.values[k] * x[a.columns[k]] : a.values[k];
    sum += term, *size += fabs(term);
  }
  return sum;
}

/* A free row's load, less what its fixed columns contribute. */
STEP double lifted_load(Rows a, int row, GLOBAL const double *x, double load) {
  EACH_TERM(k, a, row, ROW_PARTS - 1) load -= a.values[k] * x[a.columns[k]];
  return load;
}

/* See ResidualNorms in algebra/matrix.h. */
enum {
  NORM_RESIDUAL,
  NORM_SIZE,
  NORM_LOAD,
  NORM_FLOWS,
  NORM_EXCESS,
  NORM_CORRECTION,
  NORM_COMPLIANCE,
  NORMS
};

/* Gives load - sum a_ij x_j, and adds the row's share to the squares of the norms. */
STEP double residual_of_row(Rows a, int row, GLOBAL const double *x, double load, double squares[NORMS]) {
  double left = load, size = fabs(load), stiffness = 0, exchange = 0, flows = 0;
  EACH_TERM(k, a, row, 0) {
    const double entry = a.values[k], value = x[a.columns[k]];
    const double term = entry * value, flow = entry * (value - x[row]);
    left -= term, size += fabs(term), stiffness += fabs(entry);
    exchange += flow, flows += fabs(flow);
  }
  const double excess = fabs(left) > WORST_ROUNDING * size ? left : 0;
  const double compliance = stiffness > 0 ? 1 / stiffness : 0;
  const double terms[NORMS] = {left,
                               size,
                               lifted_load(a, row, x, load),
                               flows + fabs(left + exchange),
                               excess,
                               excess * compliance,
                               excess * compliance * compliance};
  for (int i = 0; i < NORMS; i++) squares[i] += terms[i] * terms[i];
  return left;
}
