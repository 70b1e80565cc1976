#include "common/table.h"

#include "common/memory.h"

#include <glib.h>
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

static double interpolate(const Table *table, int slopes, Interval i, Interval j) {
  const double *below = table->values + j.low * table->counts[0];
  const double *above = table->values + j.high * table->counts[0];
  return blend(j, slopes & TABLE_SLOPE_SECOND,
               blend(i, slopes & TABLE_SLOPE_FIRST, below[i.low], below[i.high]),
               blend(i, slopes & TABLE_SLOPE_FIRST, above[i.low], above[i.high]));
}

/* An argument that is on a line of the raster, to within rounding, can be read from either side of the line.
 * This gives the side that `locate` does not. For a value it gives the line alone, which needs neither. */
static Interval other_side(const Table *table, int argument, bool slope, double at) {
  const double *axis = table->axes[argument];
  const int last = table->counts[argument] - 1;
  const Interval own = locate(table, argument, at);
  const double width = last > 0 ? axis[1] - axis[0] : 0, slack = 1e-6 * width;
  const int line = own.low + (own.low < last && axis[own.low + 1] - at <= slack);
  const bool looks_back = line == own.low && line > 0;
  if (fabs(at - axis[line]) > slack) return own;
  if (table->stepped) return (Interval){line - looks_back, line - looks_back, 0, 0};
  if (slope && looks_back) return (Interval){line - 1, line, 1, 1 / width};
  if (slope && line > own.low && line < last) return (Interval){line, line + 1, 0, 1 / width};
  return slope ? own : (Interval){line, line, 0, 0};
}

double table_value(const Table *table, int slopes, double first, double second) {
  const bool surface = table->dimension == 2;
  if (isnan(first) || (surface && isnan(second))) return NAN;
  const int along = (slopes & TABLE_SLOPE_SECOND) != 0;
  if (slopes >= TABLE_KNOT_ABOVE)
    return knot(table, along, slopes & TABLE_KNOT_ABOVE, along ? second : first);
  if (table->triangulation) {
    double found[4] = {0}; /* by `slopes` */
    triangulation_evaluate(table->triangulation, (double[]){first, second}, found);
    return found[slopes];
  }
  const Interval i = locate(table, 0, first), j = surface ? locate(table, 1, second) : (Interval){0};
  double value = interpolate(table, slopes, i, j);
  for (int sides = 1; sides < 4 && table->has_gaps && isnan(value); sides++)
    value =
        interpolate(table, slopes, sides & 1 ? other_side(table, 0, slopes & TABLE_SLOPE_FIRST, first) : i,
                    sides & 2 ? other_side(table, 1, slopes & TABLE_SLOPE_SECOND, second) : j);
  return value;
}

void table_note_gap(const Table *table, double first, double second) {
  if (!table->has_gaps || !table->last_gap || isnan(first) || isnan(second)) return;
  const Interval i = locate(table, 0, first), j = locate(table, 1, second);
  TableGap gap = {.at = {first, second}};
  double heaviest = -1;
  for (int k = 0; k < 4; k++) {
    const int column = k & 1 ? i.high : i.low, row = k & 2 ? j.high : j.low;
    const double weight = (k & 1 ? i.weight : 1 - i.weight) * (k & 2 ? j.weight : 1 - j.weight);
    if (isnan(table->values[row * table->counts[0] + column]) && weight > heaviest)
      heaviest = weight, gap.row = table->counts[1] - row, gap.column = column + 1;
  }
  g_strlcpy(gap.table, table->name, sizeof gap.table);
#pragma omp critical(table_gap)
  *table->last_gap = gap;
}

Status table_gap_failure(const TableGap *gap) {
  if (!*gap->table) return OK;
  return fail(
      EXIT_INPUT,
      "the table \"%s\" has no value at (%.10g, %.10g): the cell in row %d, column %d of its raster is "
      "NODATA; fill that cell, keep the mesh half a cell away from it, or pass it by with if()",
      gap->table, gap->at[0], gap->at[1], gap->row, gap->column);
}

void table_free(Table *table) {
  if (!table) return;
  FREE(table->name, table->axes[0], table->axes[1], table->values, table->points);
  triangulation_destroy(&table->triangulation);
  *table = (Table){0};
}
