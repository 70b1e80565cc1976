/* The operations of algebra/vector.h and algebra/matrix.h. */

#define ROWS_OF_MATRIX \
  int row_count, __global const int *starts, __global const int *columns, __global const double *values
#define ROWS ((Rows){row_count, starts, columns, values})

__kernel void copy(int count, __global const double *from, __global double *to) {
  EACH (i, count) to[i] = from[i];
}

__kernel void combine(int count, double a, __global const double *x, double b, __global const double *y,
                      __global double *sum) {
  EACH (i, count) sum[i] = a * x[i] + b * y[i];
}

typedef struct {
  long index;
  double value;
} Addend;

/* They are sorted by index, and the first with each index adds them all. */
__kernel void add_addends(int count, __global const Addend *addends, __global double *values) {
  EACH (first, count) {
    const long index = addends[first].index;
    if (first > 0 && addends[first - 1].index == index) continue;
    for (int k = first; k < count && addends[k].index == index; k++) values[index] += addends[k].value;
  }
}

/* `totals` is [2][count]: the sums, and then the sizes. */
__kernel void add_up_rows(int count, int first, ROWS_OF_MATRIX, int has_x, __global const double *x,
                          __global double *totals) {
  EACH (i, count) {
    double size;
    totals[i] = add_up_row(ROWS, first + i, has_x ? x : 0, &size);
    totals[count + i] = size;
  }
}

__kernel void add_product(int count, ROWS_OF_MATRIX, __global const double *x, int has_b,
                          __global const double *b, __global double *sum) {
  EACH (row, count) {
    double size;
    sum[row] = (has_b ? b[row] : 0) + add_up_row(ROWS, row, x, &size);
  }
}

/* `pieces` is [NORMS][MOST_PIECES]. */
__kernel void true_residual(int count, ROWS_OF_MATRIX, __global const double *x, __global const double *load,
                            __global double *residual, __global double *pieces) {
  __local double scratch[GROUP];
  double squares[NORMS] = {0};
  EACH (row, count) residual[row] = residual_of_row(ROWS, row, x, load[row], squares);
  for (int i = 0; i < NORMS; i++) leave_piece(squares[i], pieces + i * MOST_PIECES, scratch);
}
