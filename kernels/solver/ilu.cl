/* ILU(0) in blocks of rows: see solver/multigrid/ilu.h.
 *
 * Row p of the factors is row order[p] of the matrix, and row i of the matrix is their row places[i]. `lower`
 * is [2 rows + 1]: where each row's entries of L begin, and then its entries of U. A row of U opens with the
 * reciprocal of its pivot.
 *
 * A team takes a block, and each of its work-items a row. First all use the rows before theirs, which are
 * finished. Then they finish one after another, and the others use each as it comes. With a team of one, as
 * on a CPU, that is the textbook's loop. */

__kernel void invert_order(int count, __global const int *restrict order, __global int *restrict places) {
  EACH (p, count) places[order[p]] = p;
}

__kernel void count_triangles(int count, __global const int *restrict places,
                              __global const int *restrict starts, __global const int *restrict columns,
                              __global int *restrict lengths) {
  EACH (i, count) {
    const int p = places[i];
    int before = 0;
    EACH_NEIGHBOUR(k, i) before += places[columns[k]] < p;
    lengths[p] = before;
    lengths[count + p] = starts[i + 1] - starts[i] - before;
  }
}

/* Copies the matrix in the new order, and adds the diffusion `upwinding` |a_ij - a_ji| / 2 on each edge. */
__kernel void copy_triangles(int count, double upwinding, __global const int *restrict places,
                             __global const int *restrict starts, __global const int *restrict columns,
                             __global const double *restrict values, __global const int *restrict lower,
                             __global int *restrict factor_columns, __global double *restrict factors) {
  EACH (i, count) {
    const int p = places[i], firsts[2] = {lower[p], lower[count + p]};
    int ends[2] = {firsts[0], firsts[1]};
    double added = 0;
    EACH_NEIGHBOUR(k, i) {
      const int j = columns[k], q = places[j], side = q >= p;
      const double mirrored = values[find_column(columns, starts[j], starts[j + 1], i)];
      const double diffusion = upwinding * fabs(values[k] - mirrored) / 2;
      added += diffusion;
      int place = ends[side]++;
      for (; place > firsts[side] && factor_columns[place - 1] > q; place--)
        factor_columns[place] = factor_columns[place - 1], factors[place] = factors[place - 1];
      factor_columns[place] = q, factors[place] = values[k] - diffusion;
    }
    factors[firsts[1]] += added;
  }
}

/* Subtracts `multiple` times the entries from *from to `end` from those between `to` and `stop`, where their
 * columns meet. */
STEP void subtract_matches(double multiple, int *from, int end, int to, int stop, __global const int *columns,
                           __global double *factors) {
  int k = *from;
  while (k < end && to < stop) {
    const int theirs = columns[k], ours = columns[to];
    factors[to] -= theirs == ours ? multiple * factors[k] : 0;
    k += theirs <= ours, to += ours <= theirs;
  }
  *from = k;
}

/* Clears entry k of a row by means of the finished row of that column. */
STEP void eliminate(int row, int k, __global const int *lower, __global const int *upper,
                    __global const int *columns, __global double *factors) {
  int from = upper[columns[k]];
  const int end = upper[columns[k] + 1];
  const double multiple = factors[k] *= factors[from++];
  subtract_matches(multiple, &from, end, k + 1, lower[row + 1], columns, factors);
  subtract_matches(multiple, &from, end, upper[row], upper[row + 1], columns, factors);
}

/* Each step of such a merge waits for the last, which a CPU cannot hide. There the row is spread out by the
 * low bits of its columns, and fill is told apart by the rest. That does all of a row's eliminations, unless
 * two of its columns share those bits. What earlier rows left in the table does no harm. */
enum { SPREAD = 1 << 12 };

typedef struct {
  int column;
  double value;
} Entry;

#define EACH_OF_ROW(k)                                                                                      \
  for (int side = 0; side < 2; side++)                                                                      \
    for (int k = (side ? upper : lower)[row], end_of_##k = (side ? upper : lower)[row + 1]; k < end_of_##k; \
         k++)

STEP bool eliminate_spread_out(Entry spread[SPREAD], int row, __global const int *lower,
                               __global const int *upper, __global const int *columns,
                               __global double *factors) {
#define AT(k) spread[columns[k] & (SPREAD - 1)]
  bool collides = false;
  EACH_OF_ROW (k) AT(k) = (Entry){columns[k], factors[k]};
  EACH_OF_ROW (k) collides |= AT(k).column != columns[k];
  if (collides) return false;
  for (int own = lower[row]; own < lower[row + 1]; own++) {
    const int pivot = upper[columns[own]], end = upper[columns[own] + 1];
    const double multiple = AT(own).value *= factors[pivot];
    for (int k = pivot + 1; k < end; k++) AT(k).value -= multiple * factors[k] * (AT(k).column == columns[k]);
  }
  EACH_OF_ROW (k) factors[k] = AT(k).value;
  return true;
}

__kernel void factorise(int count, int first_block, __global const int *restrict block_starts, int row_count,
                        __global const int *restrict lower, __global const int *restrict columns,
                        __global double *factors) {
  __global const int *upper = lower + row_count;
#if GROUP == 1
  Entry spread[SPREAD] = {{0}};
#endif
  EACH_TOGETHER(block, count) {
    const int end = block_starts[first_block + block + 1];
    for (int first = block_starts[first_block + block]; first < end; first += LANES) {
      const int row = min(first + LANE, end), stop = lower[min(row + 1, end)];
      int k = lower[row];
#if GROUP == 1
      if (eliminate_spread_out(spread, row, lower, upper, columns, factors)) k = stop;
#endif
      while (k < stop && (GROUP == 1 || columns[k] < first))
        eliminate(row, k++, lower, upper, columns, factors);
      for (int turn = 0; turn < min(LANES, end - first); turn++) {
        if (LANE == turn) factors[upper[row]] = 1 / factors[upper[row]];
        SYNCHRONISE(CLK_GLOBAL_MEM_FENCE);
        if (k < stop && columns[k] == first + turn) eliminate(row, k++, lower, upper, columns, factors);
      }
    }
  }
}

/* The sum of factors[k] y[columns[k]] over entries `first` to `end`, leaving out the team's own columns,
 * which are from `low` to `high`. It counts those in `own`. */
STEP double finished_terms(int first, int end, int low, int high, __global const int *columns,
                           __global const double *factors, __global const double *y, int *own) {
  /* A GPU waits long for each load, but can wait for many at once. */
  enum { AT_ONCE = GROUP == 1 ? 1 : 8 };
  double sum = 0;
  *own = 0;
  for (; first < end; first += AT_ONCE) {
    int column[AT_ONCE];
    double factor[AT_ONCE], known[AT_ONCE];
#pragma unroll
    for (int d = 0; d < AT_ONCE; d++) {
      const int k = min(first + d, end - 1);
      column[d] = columns[k], factor[d] = factors[k];
    }
#pragma unroll
    for (int d = 0; d < AT_ONCE; d++) {
      const bool is_own = GROUP > 1 && column[d] >= low && column[d] <= high, is_there = first + d < end;
      known[d] = is_there && !is_own ? y[column[d]] : 0;
      *own += is_there && is_own;
    }
#pragma unroll
    for (int d = 0; d < AT_ONCE; d++) sum += factor[d] * known[d];
  }
  return sum;
}

/* The team's rows finish in turn: lane t has row `first` + t `step`, and gives `scale` times its sum. This
 * lane has `own` entries in their columns, from entry k on in the same direction. */
STEP double take_turns(double sum, double scale, int first, int step, int turns, int k, int own,
                       __global const int *columns, __global const double *factors, __local double *known) {
  if (GROUP == 1) return scale * sum;
  int column = own > 0 ? columns[k] : NOBODY;
  double factor = own > 0 ? factors[k] : 0;
  for (int turn = 0; turn < turns - 1; turn++) {
    if (LANE == turn) known[turn] = scale * sum;
    SYNCHRONISE(CLK_LOCAL_MEM_FENCE);
    if (column != first + turn * step) continue;
    sum -= factor * known[turn];
    if (--own > 0) k += step, column = columns[k], factor = factors[k];
  }
  return scale * sum;
}

/* L y = r */
__kernel void sweep_forward(int count, int first_block, __global const int *restrict block_starts,
                            __global const int *restrict order, __global const int *restrict lower,
                            __global const int *restrict columns, __global const double *restrict factors,
                            __global const double *restrict r, __global double *y) {
  __local double known[GROUP];
  EACH_TOGETHER(block, count) {
    const int end = block_starts[first_block + block + 1];
    for (int first = block_starts[first_block + block]; first < end; first += LANES) {
      const int row = min(first + LANE, end), stop = lower[min(row + 1, end)];
      int own;
      double sum = row < end ? r[order[row]] : 0;
      sum -= finished_terms(lower[row], stop, first, end, columns, factors, y, &own);
      sum = take_turns(sum, 1, first, 1, min(LANES, end - first), stop - own, own, columns, factors, known);
      if (row < end) y[row] = sum;
      SYNCHRONISE(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
  }
}

/* U d = y, in place, and x <- x + d */
__kernel void sweep_backward(int count, int first_block, __global const int *restrict block_starts,
                             int row_count, __global const int *restrict order,
                             __global const int *restrict lower, __global const int *restrict columns,
                             __global const double *restrict factors, __global double *y,
                             __global double *restrict x) {
  __local double known[GROUP];
  __global const int *upper = lower + row_count;
  EACH_TOGETHER(backwards, count) {
    const int block = first_block + count - 1 - backwards, start = block_starts[block];
    for (int last = block_starts[block + 1] - 1; last >= start; last -= LANES) {
      const bool has_row = last - LANE >= start;
      const int row = max(last - LANE, start), pivot = upper[row], target = order[row];
      const double reciprocal = factors[pivot], before = has_row ? x[target] : 0;
      int own;
      double sum = has_row ? y[row] : 0;
      sum -= finished_terms(pivot + 1, has_row ? upper[row + 1] : 0, start, last, columns, factors, y, &own);
      sum = take_turns(sum, reciprocal, last, -1, min(LANES, last - start + 1), pivot + own, own, columns,
                       factors, known);
      if (has_row) y[row] = sum, x[target] = before + sum;
      SYNCHRONISE(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
  }
}
