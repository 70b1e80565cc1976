#include "common/formula/jumps.h"

#include "common/formula/evaluate.h"
#include "common/memory.h"

#include <math.h>

typedef struct {
  const Formula *node;
  int axis;      /* of a table */
  double branch; /* at the time last marked */
} Switch;

struct Switches {
  int count, jump_count; /* those that jump come first */
  Switch *list;
  const Formula *(*arguments)[2]; /* [count] */
  double (*values)[2];            /* [count]: of the arguments */
  Tape *tape;
  const double *slots;
};

static bool can_switch(const Formula *node, bool jumps) {
  switch (node->operation) {
  case OP_LESS:
  case OP_LESS_EQUAL:
  case OP_SIGN:
  case OP_FLOOR:
  case OP_CEIL:
  case OP_MOD: return jumps;
  case OP_ABS:
  case OP_MIN:
  case OP_MAX: return !jumps;
  case OP_TABLE: return jumps == (node->lookup.table->stepped || node->lookup.slopes);
  default: return false;
  }
}

static void add_switch(Switches *switches, Switch item, const Formula *a, const Formula *b) {
  const unsigned uses = formula_uses(a) | formula_uses(b);
  if (!(uses & USES_TIME) || uses & USES_POINT) return;
  const Formula **pair = append_item(&switches->arguments, switches->count, sizeof *switches->arguments);
  pair[0] = a, pair[1] = b;
  *APPEND(switches->list, switches->count) = item;
}

static void add_switches(Switches *switches, const Formula *const *roots, int root_count, bool jumps) {
  int count;
  SCRATCH const Formula **nodes = formula_nodes(roots, root_count, &count);
  for (int k = 0; k < count; k++) {
    const Formula *node = nodes[k], *const *of = node->arguments;
    if (!can_switch(node, jumps)) continue;
    if (node->operation != OP_TABLE) add_switch(switches, (Switch){.node = node}, of[0], of[1]);
    for (int axis = 0; node->operation == OP_TABLE && axis < 2; axis++)
      add_switch(switches, (Switch){node, .axis = axis}, of[axis], NULL);
  }
}

Switches *switches_create(const Formula *const *formulas, int count, const double *slots, bool all_bends) {
  Switches *switches = NEW(Switches, 1);
  switches->slots = slots;
  add_switches(switches, formulas, count, true);
  switches->jump_count = switches->count;
  if (!all_bends) formulas = (const Formula *const *)switches->arguments, count = 2 * switches->count;
  add_switches(switches, formulas, count, false);
  switches->tape = tape_create((const Formula *const *)switches->arguments, 2 * switches->count);
  switches->values = allocate(switches->count, sizeof *switches->values);
  return switches;
}

void switches_destroy(Switches **handle) {
  SCRATCH Switches *switches = TAKE(*handle);
  if (!switches) return;
  tape_destroy(&switches->tape);
  FREE(switches->list, switches->arguments, switches->values);
}

static double branch_of(const Switch *item, double a, double b) {
  if (!isfinite(a) || !isfinite(b)) return 0;
  switch (item->node->operation) {
  case OP_FLOOR: return floor(a);
  case OP_CEIL: return ceil(a);
  case OP_MOD: return b != 0 ? floor(a / b) : 0;
  case OP_TABLE: return table_piece(item->node->lookup.table, item->axis, a);
  default: return a < b;
  }
}

static void evaluate(Switches *switches, double time) {
  tape_run(switches->tape, (double[VARIABLE_COUNT]){[VAR_T] = time}, switches->slots,
           (double *)switches->values);
}

static void mark(Switches *switches, double time) {
  evaluate(switches, time);
  for (int k = 0; k < switches->count; k++)
    switches->list[k].branch = branch_of(&switches->list[k], switches->values[k][0], switches->values[k][1]);
}

static bool differs(Switches *switches, int count, double time) {
  evaluate(switches, time);
  for (int k = 0; k < count; k++)
    if (switches->list[k].branch !=
        branch_of(&switches->list[k], switches->values[k][0], switches->values[k][1]))
      return true;
  return false;
}

double switches_next(Switches *switches, double from, double to, double stride) {
  if (switches->count == 0) return INFINITY;
  mark(switches, from);
  double same = from, other = from;
  for (int doublings = 0; !differs(switches, switches->count, other); doublings++) {
    if (other >= to) return INFINITY;
    same = other;
    other = fmin(from + ldexp(stride, doublings), to);
  }
  for (;;) {
    const double middle = same + (other - same) / 2;
    if (middle <= same || middle >= other) return other;
    *(differs(switches, switches->count, middle) ? &other : &same) = middle;
  }
}

bool switches_jump(Switches *switches, double before, double after) {
  mark(switches, before);
  return differs(switches, switches->jump_count, after);
}
