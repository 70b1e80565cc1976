#include "common/formula/jumps.h"

#include "common/formula/signal.h"
#include "common/formula/walk.h"
#include "common/memory.h"

#include <float.h>

/* The operations on intervals that one search may take: about a second. */
enum { MOST_WORK = 20000000 };

/* ---- Which switches there are ---- */

/* How a switch's branch follows from its argument. Each is monotonic in it. */
typedef enum { BY_NEGATIVE, BY_POSITIVE, BY_SIGN, BY_FLOOR, BY_CEIL, BY_ROW } Branching;

typedef struct {
  const Formula *argument;
  Branching branching;
  bool jumps; /* or else it bends */
  const Table *table;
  int axis;
  const Formula *quotient; /* of a mod: the one that goes with its remainder, as that is rounded */

  Signal signal;   /* of the argument */
  Signal exact;    /* of the quotient */
  double holds_to; /* the branch has been shown to hold up to this time */
  bool ends_there; /* and to change at the next number */
  bool is_sampled;
} Switch;

struct Switches {
  FormulaPool *pool; /* for the arguments and their slopes */
  int count;
  Switch *list; /* each after those within its argument */
  double unproved_from;
};

/* Writes the switches of one node, at most two. */
static void switches_of(FormulaPool *pool, const Formula *node, Switch found[2]) {
  const Formula *a = node->arguments[0], *b = node->arguments[1];
  const Operation operation = node->operation;
  switch (operation) {
  case OP_LESS: *found = (Switch){formula_subtract(pool, a, b), BY_NEGATIVE, .jumps = true}; break;
  case OP_LESS_EQUAL: *found = (Switch){formula_subtract(pool, a, b), BY_POSITIVE, .jumps = true}; break;
  case OP_EQUAL:
  case OP_NOT_EQUAL: *found = (Switch){formula_subtract(pool, a, b), BY_SIGN, .jumps = true}; break;
  case OP_AND:
  case OP_OR:
    found[0] = (Switch){a, BY_SIGN, .jumps = true}, found[1] = (Switch){b, BY_SIGN, .jumps = true};
    break;
  case OP_SIGN:
  case OP_NOT:
  case OP_IF: *found = (Switch){a, BY_SIGN, .jumps = true}; break;
  case OP_FLOOR: *found = (Switch){a, BY_FLOOR, .jumps = true}; break;
  case OP_CEIL: *found = (Switch){a, BY_CEIL, .jumps = true}; break;
  case OP_MOD:
    *found = (Switch){formula_divide(pool, a, b), BY_FLOOR, .jumps = true,
                      .quotient = formula_divide(pool, formula_subtract(pool, a, node), b)};
    break;
  case OP_ABS:
  case OP_MIN:
  case OP_MAX: *found = (Switch){formula_subtract(pool, a, b), BY_NEGATIVE, .jumps = false}; break;
  case OP_TABLE:
    for (int axis = 0; axis < 2; axis++)
      found[axis] =
          (Switch){node->arguments[axis], BY_ROW, node->lookup.table->stepped || node->lookup.slopes,
                   node->lookup.table, .axis = axis};
    break;

  /* These make the square waves and saw teeth of a/abs(a), atan2(sin(a), cos(a)) and atan(tan(a)). */
  case OP_DIVIDE:
    *found = (Switch){b && b->operation == OP_ABS ? b->arguments[0] : b, BY_NEGATIVE, .jumps = true};
    break;
  case OP_ATAN2: *found = (Switch){a, BY_NEGATIVE, .jumps = true}; break;
  case OP_TAN: *found = (Switch){formula_unary(pool, OP_COS, a), BY_NEGATIVE, .jumps = true}; break;
  default: break;
  }
}

/* An argument with no slope changes only where the switches within it do. */
static bool moves_with_time(FormulaPool *pool, const Formula *argument) {
  const unsigned uses = formula_uses(argument);
  return uses & USES_TIME && !(uses & (USES_POINT | USES_RESULT)) && formula_partial(pool, argument, VAR_T);
}

/* The first loop goes from the roots down. It finds the switches of each node, and marks the nodes that lie
 * within the argument of a jump. The second keeps the switches that count, innermost first. */
Switches *switches_create(const Formula *const *formulas, int count, const double *slots, bool all_bends) {
  Switches switches = {formula_pool_create(), .unproved_from = INFINITY};
  SCOPED(walk_free) Walk walk = walk_create(formulas, count);
  SCRATCH Switch(*found)[2] = allocate(walk.count, sizeof *found);
  SCRATCH bool *is_within_jump = NEW(bool, walk.count + 1);
  for (int n = walk.count - 1; n >= 0; n--) {
    const Formula *node = walk.nodes[n];
    if (node->uses & USES_TIME) switches_of(switches.pool, node, found[n]);
    const bool jumps = found[n]->jumps && node->operation != OP_DIVIDE && node->operation != OP_IF &&
                       !(node->uses & (USES_POINT | USES_RESULT));
    for (int k = 0; k < 3; k++)
      is_within_jump[walk_place(&walk, node->arguments[k])] |= jumps || is_within_jump[n + 1];
  }
  for (int n = 0; n < walk.count; n++)
    for (Switch *item = found[n]; item != found[n] + 2; item++) {
      if (!(item->jumps || all_bends || is_within_jump[n + 1])) continue;
      if (!moves_with_time(switches.pool, item->argument)) continue;
      item->signal = signal_create(switches.pool, item->argument, slots);
      if (item->quotient) item->exact = signal_create(switches.pool, item->quotient, slots);
      item->holds_to = -INFINITY;
      *APPEND(switches.list, switches.count) = *item;
    }
  return COPY(Switches, &switches, 1);
}

void switches_destroy(Switches **handle) {
  SCRATCH Switches *switches = TAKE(*handle);
  if (!switches) return;
  for (int k = 0; k < switches->count; k++)
    signal_free(&switches->list[k].signal), signal_free(&switches->list[k].exact);
  free(switches->list);
  formula_pool_destroy(&switches->pool);
}

/* ---- When they change ---- */

/* The branch of an argument that is NaN. */
static const double UNDEFINED = DBL_MAX;

static double branch_of(const Switch *item, double argument) {
  if (isnan(argument)) return UNDEFINED;
  switch (item->branching) {
  case BY_NEGATIVE: return argument < 0;
  case BY_POSITIVE: return argument > 0;
  case BY_SIGN: return (argument > 0) - (argument < 0);
  case BY_FLOOR: return floor(argument);
  case BY_CEIL: return ceil(argument);
  default: return table_piece(item->table, item->axis, argument);
  }
}

static double branch_at(Switch *item, double time) {
  const double argument =
      item->quotient ? round(signal_value(&item->exact, time)) : signal_value(&item->signal, time);
  return branch_of(item, argument);
}

static bool keeps_branch(Switch *item, Bounds times) {
  const Bounds bounds = signal_bounds(&item->signal, times);
  return !isnan(bounds.lower) && branch_of(item, bounds.lower) == branch_of(item, bounds.upper);
}

/* Moves `holds_to` on to `end`, or to the last number before the branch changes. It advances over an interval
 * only if the bounds on the argument there lie within one branch. The next interval is then twice as long,
 * and otherwise half as long, down to two neighbouring numbers.
 *
 * An argument that is NaN has no bounds. It needs none, since the switch that guards it has been searched. */
static void search(Switches *switches, Switch *item, double end, double stride) {
  const double branch = branch_at(item, item->holds_to);
  int64_t work = 0;
  for (double width = end - item->holds_to; item->holds_to < end && !item->ends_there;) {
    const double neighbour = nextafter(item->holds_to, end);
    const Bounds times = {item->holds_to, fmin(fmax(item->holds_to + width, neighbour), end)};
    const bool differs = branch_at(item, times.upper) != branch;
    const bool is_sampled = item->is_sampled || branch == UNDEFINED;
    if (differs) end = times.upper;
    if (!differs &&
        (times.upper == neighbour || (is_sampled ? width <= stride : keeps_branch(item, times)))) {
      item->holds_to = times.upper;
      width *= 2;
    } else {
      item->ends_there = times.upper == neighbour;
      width = fmin(width, times.upper - times.lower) / 2;
    }
    work += is_sampled ? 0 : item->signal.value.step_count + item->signal.slope.step_count;
    if (work < MOST_WORK) continue;
    item->is_sampled = true;
    if (item->jumps) switches->unproved_from = fmin(switches->unproved_from, item->holds_to);
  }
}

/* Each switch is searched only up to the first change in those before it, so its argument has no jump. */
double switches_next(Switches *switches, double from, double to, double stride) {
  double first = INFINITY;
  for (Switch *item = switches->list; item != switches->list + switches->count; item++) {
    const double end = fmin(to, nextafter(first, from));
    if (item->holds_to < from) item->holds_to = from, item->ends_there = false;
    if (item->holds_to < end && !item->ends_there) search(switches, item, end, stride);
    if (item->holds_to < end && item->ends_there) first = nextafter(item->holds_to, end);
  }
  return first;
}

bool switches_jump(Switches *switches, double before, double after) {
  for (Switch *item = switches->list; item != switches->list + switches->count; item++)
    if (item->jumps && branch_at(item, before) != branch_at(item, after)) return true;
  return false;
}

double switches_unproved_from(const Switches *switches) { return switches->unproved_from; }
