#include "common/formula/evaluate.h"

#include "common/formula/mean.h"
#include "common/formula/operations.h"
#include "common/formula/walk.h"
#include "common/memory.h"

/* Sets values[target]. For a variable or a field, arguments[0] is its index among the inputs. */
typedef struct {
  const Formula *node;
  int target, arguments[3];
} Step;

typedef struct {
  int count;
  Step *items;
} StepList;

struct TapeSteps {
  StepList uniform, varying; /* what is the same at every point, and the rest */
  StepList swept;            /* what a mean evaluates at each of its samples */
  double uniform_time;       /* when `uniform` was last run; NaN before that */
  double *values;            /* by walk_place */
  int *result_places;        /* [result_count] */
  Step *by_place;            /* null unless a formula has gaps */
};

static void tape_add(Tape *tape, const Walk *walk, int place) {
  const Formula *node = walk->nodes[place - 1];
  if (formula_is_number(node)) {
    tape->steps->values[place] = node->number;
    return;
  }
  StepList *list = node->uses & USES_SWEPT   ? &tape->steps->swept
                   : node->uses & USES_POINT ? &tape->steps->varying
                                             : &tape->steps->uniform;
  Step step = {.node = node, .target = place};
  for (int k = 0; k < 3; k++) step.arguments[k] = walk_place(walk, node->arguments[k]);
  if (node->operation == OP_VARIABLE) step.arguments[0] = (int)node->variable;
  if (node->operation == OP_FIELD)
    step.arguments[0] = field_term_index(&tape->field_terms, &tape->field_count, node->field);
  *APPEND(list->items, list->count) = step;
  if (node->has_gaps) tape->steps->by_place[place] = step;
}

Tape *tape_create(const Formula *const *formulas, int count) {
  SCOPED(walk_free) Walk walk = walk_create(formulas, count);
  Tape *tape = NEW(Tape, 1);
  tape->result_count = count;
  tape->steps = NEW(struct TapeSteps, 1);
  tape->steps->uniform_time = NAN;
  tape->steps->values = NEW(double, walk.count + 1);
  tape->steps->result_places = NEW(int, count);
  for (int place = 1; place <= walk.count && !tape->steps->by_place; place++)
    if (walk.nodes[place - 1]->has_gaps) tape->steps->by_place = NEW(Step, walk.count + 1);
  for (int place = 1; place <= walk.count; place++) tape_add(tape, &walk, place);
  tape->uses = formulas_use(formulas, count);
  for (int i = 0; i < count; i++) tape->steps->result_places[i] = walk_place(&walk, formulas[i]);
  tape->field_values = NEW(double, tape->field_count);
  return tape;
}

void tape_destroy(Tape **tape) {
  SCRATCH Tape *old = TAKE(*tape);
  if (!old) return;
  FREE(old->steps->swept.items, old->steps->uniform.items, old->steps->varying.items, old->steps->values,
       old->steps->result_places, old->steps->by_place, old->steps, old->field_terms, old->field_values);
}

/* The steps of an integrand come before its own in the list. Those of other integrands do no harm. */
static double run_mean(StepList swept, const Step *mean, double *values) {
  Sweep sweep = sweep_begin(values[mean->arguments[1]], values[mean->arguments[2]]);
  while (sweep.goes_on) {
    const Step *step = swept.items;
    for (; step->target != mean->arguments[0]; step++) {
      const int *from = step->arguments;
      values[step->target] =
          step->node->operation == OP_SWEPT
              ? sweep.at
              : operation_apply(step->node, values[from[0]], values[from[1]], values[from[2]]);
    }
    sweep_add(&sweep, values[step->arguments[0]], values[step->arguments[1]], values[step->arguments[2]]);
  }
  return sweep.mean;
}

static void run_steps(const Tape *tape, StepList list, const double *variables, const double *slots) {
  double *values = tape->steps->values;
  for (int i = 0; i < list.count; i++) {
    const Step *step = &list.items[i];
    const int *from = step->arguments;
    switch (step->node->operation) {
    case OP_VARIABLE: values[step->target] = variables[from[0]]; break;
    case OP_FIELD: values[step->target] = tape->field_values[from[0]]; break;
    case OP_MEAN: values[step->target] = run_mean(tape->steps->swept, step, values); break;
    case OP_SLOT: values[step->target] = slots[step->node->slot]; break;
    default:
      values[step->target] = operation_apply(step->node, values[from[0]], values[from[1]], values[from[2]]);
    }
  }
}

/* Follows a NaN back through the branches that were taken, and notes the NODATA cell if it comes from one. */
static void trace_gap(const struct TapeSteps *steps, int place) {
  const double *values = steps->values;
  while (isnan(values[place]) && steps->by_place[place].node) {
    const Formula *node = steps->by_place[place].node;
    const int *from = steps->by_place[place].arguments;
    if (node->operation == OP_TABLE) table_note_gap(node->lookup.table, values[from[0]], values[from[1]]);
    place = from[isnan(values[from[0]]) ? 0 : node->operation == OP_IF && values[from[0]] == 0 ? 2 : 1];
  }
}

void tape_run(Tape *tape, const double variables[VARIABLE_COUNT], const double *slots, double *results) {
  struct TapeSteps *steps = tape->steps;
  const double time = tape->uses & USES_TIME ? variables[VAR_T] : 0;
  if (time != steps->uniform_time || tape->uses & (USES_SLOT | USES_SCHEME)) {
    run_steps(tape, steps->uniform, variables, slots);
    steps->uniform_time = time;
  }
  run_steps(tape, steps->varying, variables, slots);
  for (int i = 0; i < tape->result_count; i++) results[i] = steps->values[steps->result_places[i]];
  if (!steps->by_place || tape->is_speculative) return;
  for (int i = 0; i < tape->result_count; i++) trace_gap(steps, steps->result_places[i]);
}

double formula_value(const Formula *formula, double time, const double *slots) {
  if (formula_is_number(formula)) return formula_number(formula);
  SCOPED(tape_destroy) Tape *tape = tape_create(&formula, 1);
  double value = 0;
  tape_run(tape, (const double[VARIABLE_COUNT]){[VAR_T] = time}, slots, &value);
  return value;
}

static Stamp stamp_arguments(Stamp stamp, StepList list, const double *values) {
  for (int i = 0; i < list.count; i++)
    for (int k = 0; k < 3; k++)
      if (list.items[i].node->arguments[k])
        stamp = stamp_add(stamp, &values[list.items[i].arguments[k]], sizeof *values);
  return stamp;
}

/* Time and slots reach a formula only through its branches that are uniform in space. What counts is the
 * value of each such branch where it is a result, or feeds a part that varies. */
Stamp formulas_stamp(const Formula *const *formulas, int count, double time, const double *slots) {
  Stamp stamp = STAMP_OF_NOTHING;
  if (!(formulas_use(formulas, count) & (USES_TIME | USES_SLOT))) return stamp;
  SCOPED(tape_destroy) Tape *tape = tape_create(formulas, count);
  const struct TapeSteps *steps = tape->steps;
  run_steps(tape, steps->uniform, (double[VARIABLE_COUNT]){[VAR_T] = time}, slots);
  for (int i = 0; i < count; i++)
    stamp = stamp_add(stamp, &steps->values[steps->result_places[i]], sizeof(double));
  return stamp_arguments(stamp_arguments(stamp, steps->varying, steps->values), steps->swept, steps->values);
}
