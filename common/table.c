#include "common/table.h"

#include "common/memory.h"

#include <math.h>

/* Where an argument lies along one axis. Beyond the ends, and on a step, `weight` and `slope` are 0. */
typedef struct {
  int low, high;
  double weight, slope; /* of the value at `high` */
} Interval;

static Interval locate(const Table *table, int argument, double at) {
  const double *axis = table->axes[argument];
  int low = 0, high = table->counts[argument];
  while (high - low > 1) {
    const int middle = (low + high) / 2;
    if (axis[middle] <= at)
      low = middle;
    else
      high = middle;
  }
  if (table->stepped || high == table->counts[argument] || at < axis[0]) return (Interval){low, low, 0, 0};
  const double width = axis[high] - axis[low];
  return (Interval){low, high, (at - axis[low]) / width, 1 / width};
}

int table_piece(const Table *table, int argument, double at) {
  return locate(table, argument, at).low - (!table->stepped && at < table->axes[argument][0]);
}

static double blend(Interval interval, bool slope, double low, double high) {
  return slope ? interval.slope * (high - low) : low + interval.weight * (high - low);
}

static double knot(const Table *table, int argument, bool above, double at) {
  const double *axis = table->axes[argument];
  const int k = locate(table, argument, at).low - (at < axis[0]) + above;
  return k < 0 ? -INFINITY : k < table->counts[argument] ? axis[k] : INFINITY;
}

double table_value(const Table *table, int slopes, double first, double second) {
  const bool surface = table->dimension == 2;
  if (isnan(first) || (surface && isnan(second))) return NAN;
  const int along = (slopes & TABLE_SLOPE_SECOND) != 0;
  if (slopes >= TABLE_KNOT_ABOVE)
    return knot(table, along, slopes & TABLE_KNOT_ABOVE, along ? second : first);
  const Interval i = locate(table, 0, first), j = surface ? locate(table, 1, second) : (Interval){0};
  const double *below = table->values + j.low * table->counts[0];
  const double *above = table->values + j.high * table->counts[0];
  return blend(j, slopes & TABLE_SLOPE_SECOND,
               blend(i, slopes & TABLE_SLOPE_FIRST, below[i.low], below[i.high]),
               blend(i, slopes & TABLE_SLOPE_FIRST, above[i.low], above[i.high]));
}

void table_free(Table *table) {
  if (!table) return;
  FREE(table->name, table->axes[0], table->axes[1], table->values);
  *table = (Table){0};
}
