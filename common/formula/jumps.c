/* Finds the times at which a formula jumps. */
#include "common/formula/operations.h"
#include "common/formula/walk.h"
#include "common/memory.h"

/* offset + slope t. The slope is NaN for whatever is not of this form. */
typedef struct {
  double offset, slope;
} Line;

static Line node_line(const Formula *node, const Line of[3]) {
  const Line a = of[0], b = of[1], other = {NAN, NAN};
  if (node->uses & USES_POINT) return other;
  if (formula_is_number(node)) return (Line){node->number, 0};
  if (node->operation == OP_SLOT) return (Line){*node->slot, 0};
  if (node->operation == OP_VARIABLE) return (Line){0, 1};
  const double offset = operation_apply(node, a.offset, b.offset, of[2].offset);
  if (!(node->uses & USES_TIME)) return (Line){offset, 0};
  switch (node->operation) {
  case OP_NEGATE: return (Line){offset, -a.slope};
  case OP_ADD: return (Line){offset, a.slope + b.slope};
  case OP_SUBTRACT: return (Line){offset, a.slope - b.slope};
  case OP_MULTIPLY:
    return a.slope * b.slope == 0 ? (Line){offset, a.slope * b.offset + a.offset * b.slope} : other;
  case OP_DIVIDE: return b.slope == 0 ? (Line){offset, a.slope / b.offset} : other;
  default: return other;
  }
}

static void add_crossing(Line a, Line b, double **times, int *count) {
  const double time = (b.offset - a.offset) / (a.slope - b.slope);
  if (isfinite(time)) *APPEND(*times, *count) = time;
}

static void add_jumps(const Formula *node, const Line of[3], double **times, int *count) {
  if (node->operation == OP_LESS || node->operation == OP_LESS_EQUAL || node->operation == OP_SIGN)
    add_crossing(of[0], of[1], times, count);
  if (node->operation != OP_TABLE || !node->lookup.table->stepped) return;
  const Table *table = node->lookup.table;
  for (int a = 0; a < 2; a++)
    for (int i = 1; i < table->counts[a]; i++)
      add_crossing(of[a], (Line){table->axes[a][i], 0}, times, count);
}

void formula_jumps(const Formula *formula, double **times, int *count) {
  if (!(formula_uses(formula) & USES_TIME)) return;
  SCOPED(walk_free) Walk walk = walk_create(&formula, 1);
  SCRATCH Line *lines = NEW(Line, walk.count + 1);
  for (int i = 0; i < walk.count; i++) {
    Line of[3];
    for (int k = 0; k < 3; k++) of[k] = lines[walk_place(&walk, walk.nodes[i]->arguments[k])];
    lines[i + 1] = node_line(walk.nodes[i], of);
    add_jumps(walk.nodes[i], of, times, count);
  }
}
