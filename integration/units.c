#include "integration/units.h"

#include "common/formula/operations.h"
#include "common/formula/walk.h"
#include "common/problem/inventory.h"
#include "mesh/sample/quadrature.h"

/* How many powers of ten a number is away from 1. */
static double decades(double number) {
  return isfinite(number) && number != 0 ? fabs(log10(fabs(number))) : 0;
}

/* The largest value that any of some formulas has at the centres of a few cells. */
static double largest_sample(const Model *model, const Formula *const *formulas, int count) {
  enum { SAMPLES = 16 };
  double largest = 0;
  for (int b = 0; b < model->media->blocks.count && count > 0; b++) {
    const Block *block = &model->media->blocks.blocks[b];
    for (int32_t k = 0; k < block->count; k += 1 + block->count / SAMPLES) {
      const Block one = {block->type, .count = 1, block->members + k};
      EACH_POINT (centre, &one, &model->start, RULE_CENTRE, formulas, count)
        for (int i = 0; i < count; i++) largest = fmax(largest, fabs(centre.values[i]));
    }
  }
  return comm_largest(model->comm, largest);
}

/* The most extreme of the numbers in the formulas, the size of the fields, and the length of the run. */
static double decades_of_data(const Model *model) {
  const TimeSpec *time = &model->problem->time;
  int count = 0, field_count = 0;
  SCRATCH const Formula **formulas = problem_equation_formulas(model->problem, &count), **fields = NULL;
  SCOPED(walk_free) Walk walk = walk_create(formulas, count);
  double most = time->transient ? decades(time->end - time->start) : 0;
  for (int k = 0; k < walk.count; k++) {
    const Formula *node = walk.nodes[k];
    if (formula_is_number(node)) most = fmax(most, decades(node->number));
    if (node->operation == OP_SLOT) most = fmax(most, decades(model->start.slots[node->slot]));
    if (node->operation == OP_FIELD && !(node->uses & USES_UNKNOWN)) *APPEND(fields, field_count) = node;
    if (node->operation != OP_TABLE) continue;
    const Table *table = node->lookup.table;
    double largest = 0;
    for (size_t i = 0; i < table_value_count(table); i++) largest = fmax(largest, fabs(table->values[i]));
    most = fmax(most, decades(largest));
  }
  return fmax(most, decades(largest_sample(model, fields, field_count)));
}

/* Whether a formula of position reads coordinates, or a time, whose first digits never change. */
static bool reads_far_origin(const Model *model, double cell) {
  const MeshFacts *mesh = &model->mesh->facts;
  const TimeSpec *time = &model->problem->time;
  int count = 0;
  SCRATCH const Formula **formulas = problem_equation_formulas(model->problem, &count);
  const unsigned uses = formulas_use(formulas, count);
  bool is_far = uses & USES_TIME && uses & USES_POINT && time->transient &&
                fabs(time->start) > 10 * (time->end - time->start);
  for (int d = 0; d < 3; d++)
    is_far |= uses & USES_POSITION && fmax(mesh->lower[d], -mesh->upper[d]) > 1e3 * cell;
  return is_far;
}

/* The problem's own units will do if no product that a kernel forms can leave the range of a float. The worst
 * are three coefficients, two coefficients and a volume, and the four lengths of a squared area. */
KernelUnits kernel_units(const Model *model, Precision precision) {
  enum { SAFE_DECADES = 34 };
  const KernelUnits plain = {1, .overlaps = &model->overlaps};
  if (precision != PRECISION_SINGLE) return plain;
  const double cell = mesh_cell_size(model->mesh);
  const double data = decades_of_data(model), size = decades(cell);
  if (fmax(fmax(3 * data, 2 * data + 3 * size), 4 * size) <= SAFE_DECADES && !reads_far_origin(model, cell))
    return plain;
  return (KernelUnits){ldexp(1, ilogb(cell)), model->pool, &model->overlaps};
}

/* Each derivative that a term takes brings a factor of 1 / length, and so does each dimension that its
 * elements lack. */
WeakForm weak_form_in_units(WeakForm form, const Mesh *mesh, CellType type, KernelUnits units) {
  if (!units.pool) return form;
  const int dimension = cell_info(type)->dimension + mesh_is_revolved(mesh);
  const Formula *factors[4];
  for (int k = 0; k < 4; k++) factors[k] = formula_constant(units.pool, pow(units.length, -k));
#define CONVERT(term, power) \
  ((term) = formula_unary(units.pool, OP_ON_HOST, formula_multiply(units.pool, factors[power], term)))
  for (int a = 0; a < FORM_SIZE; a++) {
    const int power = 3 - dimension + (a != FORM_VALUE);
    CONVERT(form.load[a], power);
    for (int b = 0; b < FORM_SIZE; b++) CONVERT(form.matrix[a][b], power + (b != FORM_VALUE));
  }
  for (int d = 0; d < 3; d++) {
    CONVERT(form.streamline[d], 1);
    for (int e = 0; e < 3; e++) CONVERT(form.diffusivity[d][e], 2);
  }
#undef CONVERT
  return form;
}
