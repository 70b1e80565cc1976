#include "algebra/twisted_order.h"

#include "algebra/vector.h"

/* The top grows until it is as long as what lies beyond its neighbours. */
static void twist(RowGraph graph, Stretch stretches[STRETCHES]) {
  int32_t top = 0, reach = 0;
  for (; top < graph.count - reach; top++)
    reach = LARGER(reach, graph.columns[graph.starts[top + 1] - 1] + 1);
  stretches[STRETCH_TOP] = (Stretch){0, top, 1};
  stretches[STRETCH_BOTTOM] = (Stretch){graph.count - 1, reach - 1, -1};
  stretches[STRETCH_MIDDLE] = (Stretch){top, reach, 1};
}

/* How many rows are eliminated before this one. */
static int32_t turn_of(const TwistedOrder *order, int32_t row) {
  const Stretch middle = order->stretches[STRETCH_MIDDLE];
  return row < middle.first ? row
         : row < middle.end ? row + (order->graph.count - middle.end)
                            : middle.first + (order->graph.count - 1 - row);
}

/* Files the row's neighbours: those of L by their turns, and those of U against them. */
static void lay_out_row(TwistedOrder *order, RowGraph graph, int32_t row) {
  const Stretch middle = order->stretches[STRETCH_MIDDLE];
  const int32_t *columns = graph.columns, own = turn_of(order, row);
  int32_t low = graph.starts[row], high = graph.starts[row + 1];
  while (low < high && columns[low] < middle.first) low++;
  while (low < high && columns[high - 1] >= middle.end) high--;
  const Stretch runs[STRETCHES] = {
      {graph.starts[row], low, 1}, {graph.starts[row + 1] - 1, high - 1, -1}, {low, high, 1}};
  int32_t *lower = order->lower.columns + order->lower.starts[row],
          *upper = order->upper.columns + order->upper.starts[row + 1];
  for (int s = 0; s < STRETCHES; s++)
    EACH_ROW (k, runs[s])
      if (columns[k] != row) *(turn_of(order, columns[k]) < own ? lower++ : --upper) = columns[k];
}

TwistedOrder twisted_order_find(RowGraph graph) {
  const int32_t count = graph.count;
  TwistedOrder *order = &(TwistedOrder){graph, .lower.starts = NEW(int32_t, count + 1),
                                        .upper.starts = NEW(int32_t, count + 1)};
  twist(graph, order->stretches);
  int32_t *lower = order->lower.starts, *upper = order->upper.starts;
#pragma omp parallel for if (count > THREADED_ROWS)
  for (int32_t row = 0; row < count; row++) {
    int32_t before = 0;
    EACH_OF_ROW (k, graph, row) before += turn_of(order, graph.columns[k]) < turn_of(order, row);
    lower[row + 1] = before;
  }
  for (int32_t row = 1; row <= count; row++)
    lower[row] += lower[row - 1], upper[row] = graph.starts[row] - row - lower[row];
  order->lower.columns = NEW(int32_t, lower[count]);
  order->upper.columns = NEW(int32_t, upper[count]);
#pragma omp parallel for if (count > THREADED_ROWS)
  for (int32_t row = 0; row < count; row++) lay_out_row(order, graph, row);
  return *order;
}

void twisted_order_free(TwistedOrder *order) {
  FREE(order->lower.starts, order->lower.columns, order->upper.starts, order->upper.columns);
}
