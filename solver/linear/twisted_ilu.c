#include "solver/linear/twisted_ilu.h"

#include "algebra/vector.h"

#include <math.h>

/* The first two are independent of each other. */
enum { TOP, BOTTOM, MIDDLE, STRETCHES };

/* The rows from `first` up to `end`, or down to it. */
typedef struct {
  int32_t first, end, step;
} Stretch;

/* A row's entries are divided by its pivot, and lie in the order in which a solve finds their unknowns. */
typedef struct {
  int32_t *starts; /* [count + 1] */
  int32_t *columns;
  double *values;
} Triangle;

struct TwistedIlu {
  int32_t count;
  Stretch stretches[STRETCHES];
  Triangle lower, upper;
  double *reciprocals; /* [count], of the pivots */
};

#define EACH_ROW(row, stretch) \
  for (int32_t row = (stretch).first; (row) != (stretch).end; (row) += (stretch).step)
#define EACH_OF_ROW(k, rows, row) \
  for (int32_t k = (rows).starts[row], end_of_##k = (rows).starts[(row) + 1]; (k) < end_of_##k; (k)++)

static Stretch reversed(Stretch stretch) {
  return (Stretch){stretch.end - stretch.step, stretch.first - stretch.step, -stretch.step};
}

/* The top grows until it is as long as what lies beyond its neighbours. */
static void twist(RowGraph graph, Stretch stretches[STRETCHES]) {
  int32_t top = 0, reach = 0;
  for (; top < graph.count - reach; top++)
    reach = LARGER(reach, graph.columns[graph.starts[top + 1] - 1] + 1);
  stretches[TOP] = (Stretch){0, top, 1};
  stretches[BOTTOM] = (Stretch){graph.count - 1, reach - 1, -1};
  stretches[MIDDLE] = (Stretch){top, reach, 1};
}

/* How many rows are eliminated before this one. */
static int32_t turn_of(const TwistedIlu *ilu, int32_t row) {
  const Stretch middle = ilu->stretches[MIDDLE];
  return row < middle.first ? row
         : row < middle.end ? row + (ilu->count - middle.end)
                            : middle.first + (ilu->count - 1 - row);
}

/* Files the row's neighbours: those of L by their turns, and those of U against them. */
static void lay_out_row(TwistedIlu *ilu, RowGraph graph, int32_t row) {
  const Stretch middle = ilu->stretches[MIDDLE];
  const int32_t *columns = graph.columns, own = turn_of(ilu, row);
  int32_t low = graph.starts[row], high = graph.starts[row + 1];
  while (low < high && columns[low] < middle.first) low++;
  while (low < high && columns[high - 1] >= middle.end) high--;
  const Stretch runs[STRETCHES] = {
      {graph.starts[row], low, 1}, {graph.starts[row + 1] - 1, high - 1, -1}, {low, high, 1}};
  int32_t *lower = ilu->lower.columns + ilu->lower.starts[row],
          *upper = ilu->upper.columns + ilu->upper.starts[row + 1];
  for (int s = 0; s < STRETCHES; s++)
    EACH_ROW (k, runs[s])
      if (columns[k] != row) *(turn_of(ilu, columns[k]) < own ? lower++ : --upper) = columns[k];
}

TwistedIlu *twisted_ilu_create(RowGraph graph) {
  const int32_t count = graph.count;
  TwistedIlu *ilu = NEW(TwistedIlu, 1);
  *ilu = (TwistedIlu){count, .lower.starts = NEW(int32_t, count + 1), .upper.starts = NEW(int32_t, count + 1),
                      .reciprocals = NEW(double, count)};
  twist(graph, ilu->stretches);
  int32_t *lower = ilu->lower.starts, *upper = ilu->upper.starts;
#pragma omp parallel for if (count > THREADED_ROWS)
  for (int32_t row = 0; row < count; row++) {
    int32_t before = 0;
    EACH_OF_ROW (k, graph, row) before += turn_of(ilu, graph.columns[k]) < turn_of(ilu, row);
    lower[row + 1] = before;
  }
  for (int32_t row = 1; row <= count; row++)
    lower[row] += lower[row - 1], upper[row] = graph.starts[row] - row - lower[row];
  ilu->lower.columns = NEW(int32_t, lower[count]), ilu->lower.values = NEW(double, lower[count]);
  ilu->upper.columns = NEW(int32_t, upper[count]), ilu->upper.values = NEW(double, upper[count]);
#pragma omp parallel for if (count > THREADED_ROWS)
  for (int32_t row = 0; row < count; row++) lay_out_row(ilu, graph, row);
  return ilu;
}

void twisted_ilu_destroy(TwistedIlu **handle) {
  SCRATCH TwistedIlu *ilu = TAKE(*handle);
  if (!ilu) return;
  FREE(ilu->lower.starts, ilu->lower.columns, ilu->lower.values, ilu->reciprocals);
  FREE(ilu->upper.starts, ilu->upper.columns, ilu->upper.values);
}

/* Relaxed ILU(0), row by row (Saad, Iterative Methods for Sparse Linear Systems, sections 10.3.2 and 10.3.5):
 *
 *     A = D (I + L) (I + U) - R,      w = a_i - sum over earlier k of w_k u_k.
 *
 * The row is spread out in w, where fill lands on places that nobody reads. With that fill on the diagonal
 * instead, the factors are exact for a constant, and nearly so for the smooth errors that they would
 * otherwise be slowest to remove. All of it would overshoot (Axelsson and Lindskog 1986). Where storage or a
 * reaction makes up much of a row, smooth errors are no slower than others, and relaxing only does harm. */
static bool factorise_stretch(TwistedIlu *ilu, Stretch stretch, RowGraph graph, const double *values,
                              double least_pivot) {
  static const double RELAXATION = 0.9, LARGEST_PIVOT = 1.3, MOST_ROW_SUM = 0.3;
  const Triangle lower = ilu->lower, upper = ilu->upper;
  SCRATCH double *w = NEW(double, ilu->count);
  EACH_ROW (row, stretch) {
    double fill = 0; /* the sum of the whole row, less what is kept of it */
    EACH_OF_ROW (k, graph, row) fill += w[graph.columns[k]] = values[k];
    const bool is_smooth = fabs(fill) < MOST_ROW_SUM * fabs(w[row]);
    EACH_OF_ROW (earlier, lower, row) {
      const double multiple = w[lower.columns[earlier]];
      double sum = 1;
      EACH_OF_ROW (k, upper, lower.columns[earlier])
        w[upper.columns[k]] -= multiple * upper.values[k], sum += upper.values[k];
      fill -= multiple * sum;
    }
    EACH_OF_ROW (k, upper, row) fill -= w[upper.columns[k]];
    fill -= w[row];

    const double pivot =
        w[row] * (is_smooth ? fmin(fmax(1 + RELAXATION * fill / w[row], least_pivot), LARGEST_PIVOT) : 1);
    const double reciprocal = ilu->reciprocals[row] = 1 / pivot;
    if (!isfinite(reciprocal)) return false;
    EACH_OF_ROW (k, lower, row) lower.values[k] = reciprocal * w[lower.columns[k]];
    EACH_OF_ROW (k, upper, row) upper.values[k] = reciprocal * w[upper.columns[k]];
  }
  return true;
}

bool twisted_ilu_factorise(TwistedIlu *ilu, RowGraph graph, const double *values, double least_pivot) {
  bool is_regular = true;
#pragma omp parallel for reduction(&& : is_regular) if (ilu->count > THREADED_ROWS)
  for (int s = TOP; s <= BOTTOM; s++)
    is_regular = is_regular && factorise_stretch(ilu, ilu->stretches[s], graph, values, least_pivot);
  return is_regular && factorise_stretch(ilu, ilu->stretches[MIDDLE], graph, values, least_pivot);
}

static void sweep_forward(const TwistedIlu *ilu, Stretch stretch, const double *b, double *x) {
  EACH_ROW (row, stretch) {
    double sum = ilu->reciprocals[row] * b[row];
    EACH_OF_ROW (k, ilu->lower, row) sum -= ilu->lower.values[k] * x[ilu->lower.columns[k]];
    x[row] = sum;
  }
}

static void sweep_backward(const TwistedIlu *ilu, Stretch stretch, double *x) {
  const Stretch back = reversed(stretch);
  EACH_ROW (row, back) {
    double sum = x[row];
    EACH_OF_ROW (k, ilu->upper, row) sum -= ilu->upper.values[k] * x[ilu->upper.columns[k]];
    x[row] = sum;
  }
}

void twisted_ilu_solve(const TwistedIlu *ilu, const double *b, double *x) {
#pragma omp parallel for if (ilu->count > THREADED_ROWS)
  for (int s = TOP; s <= BOTTOM; s++) sweep_forward(ilu, ilu->stretches[s], b, x);
  sweep_forward(ilu, ilu->stretches[MIDDLE], b, x);
  sweep_backward(ilu, ilu->stretches[MIDDLE], x);
#pragma omp parallel for if (ilu->count > THREADED_ROWS)
  for (int s = TOP; s <= BOTTOM; s++) sweep_backward(ilu, ilu->stretches[s], x);
}
