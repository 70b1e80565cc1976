#include "physics/weak_form.h"

#include <string.h>

static void accumulate(FormulaPool *pool, const Formula **sum, const Formula *a, const Formula *b) {
  *sum = formula_add(pool, *sum, formula_multiply(pool, a, b));
}

static bool any_of(const Formula *const formulas[3]) { return formulas[0] || formulas[1] || formulas[2]; }

/* NaN wherever a coefficient that must not be negative is so. That spoils the system, which sends the solver
 * to media_check for the place; a sound problem pays no pass over the mesh. */
static const Formula *never_negative(FormulaPool *pool, const Formula *value, const Formula *tested) {
  if (!(formula_uses(tested) & ~USES_SLOT)) return value;
  return formula_if(pool, formula_binary(pool, OP_LESS, tested, NULL),
                    formula_literal(pool, __builtin_nan("")), value);
}

/* v . K v / v . v, the diffusivity along the flow. */
static const Formula *streamwise_diffusivity(FormulaPool *pool, const Medium *medium,
                                             const Formula *speed_squared) {
  const Formula *const(*k)[3] = medium->diffusivity;
  if (k[0][0] == k[1][1] && k[1][1] == k[2][2] && !k[0][1] && !k[0][2] && !k[1][2]) return k[0][0];
  const Formula *along = NULL;
  for (int d = 0; d < 3; d++)
    accumulate(pool, &along, formula_divide(pool, medium->velocity[d], speed_squared),
               formula_dot(pool, k[d], medium->velocity));
  return along;
}

/* tau = h / (2 |v|) (coth Pe - 1 / Pe) with Pe = m |v| h / (2 k_v). The cell's length h along the streamline
 * enters only as 2 |v| / h, which is the sum of |v . grad N| over the corner functions, times the order. */
static const Formula *supg_parameter(FormulaPool *pool, const Medium *medium, const CellInfo *cell) {
  const Formula *crossing = NULL;
  for (int corner = 0; corner < cell->corner_count; corner++) {
    const Formula *gradient[3];
    for (int d = 0; d < 3; d++) gradient[d] = formula_variable(pool, VAR_CORNER_GRADIENT + 3 * corner + d);
    crossing = formula_add(pool, crossing,
                           formula_unary(pool, OP_ABS, formula_dot(pool, medium->velocity, gradient)));
  }
  const Formula *one = formula_literal(pool, 1);
  const Formula *half_transit = formula_unary(
      pool, OP_RECIPROCAL, formula_multiply(pool, formula_literal(pool, cell->order), crossing));
  const Formula *speed_squared = formula_dot(pool, medium->velocity, medium->velocity);
  const Formula *k = streamwise_diffusivity(pool, medium, speed_squared), *upwinding = one;
  if (k) {
    const Formula *ratio = formula_divide(pool, formula_multiply(pool, medium->capacity, speed_squared), k);
    upwinding = formula_unary(pool, OP_LANGEVIN, formula_multiply(pool, ratio, half_transit));
    upwinding = formula_if(pool, formula_binary(pool, OP_LESS, NULL, k), upwinding, one);
  }
  return formula_if(pool, formula_binary(pool, OP_LESS, NULL, speed_squared),
                    formula_multiply(pool, upwinding, half_transit), NULL);
}

/* Without diffusion, tau is h / (2 |v|). */
const Formula *cell_peclet(FormulaPool *pool, const Medium *medium, CellType type) {
  if (!any_of(medium->velocity)) return NULL;
  Medium undiffused = *medium;
  memset(undiffused.diffusivity, 0, sizeof undiffused.diffusivity);
  const Formula *speed_squared = formula_dot(pool, medium->velocity, medium->velocity);
  const Formula *carried = formula_multiply(pool, formula_multiply(pool, medium->capacity, speed_squared),
                                            supg_parameter(pool, &undiffused, cell_info(type)));
  const Formula *k = streamwise_diffusivity(pool, medium, speed_squared);
  return formula_if(pool, formula_binary(pool, OP_LESS, NULL, carried),
                    k ? formula_divide(pool, carried, k) : formula_literal(pool, __builtin_inf()), NULL);
}

/* -div(K grad u) = -K : grad grad u - (div K) . grad u, tested with the streamline part alone. */
static void stabilise_diffusion(FormulaPool *pool, const Medium *medium, const Formula *const streamline[3],
                                WeakForm *form) {
  if (!any_of(streamline)) return;
  memcpy(form->streamline, streamline, sizeof form->streamline);
  memcpy(form->diffusivity, medium->diffusivity, sizeof form->diffusivity);
  for (int b = 0; b < 3; b++) {
    const Formula *drift = NULL;
    for (int d = 0; d < 3; d++)
      drift = formula_subtract(pool, drift, formula_gradient(pool, medium->diffusivity[d][b], d));
    for (int a = 0; a < 3; a++)
      accumulate(pool, &form->matrix[FORM_DX + a][FORM_DX + b], streamline[a], drift);
  }
}

Equation equation_in_cells(FormulaPool *pool, const Medium *medium, CellType type, bool supg) {
  Equation equation = {.tau = supg && any_of(medium->velocity) ? supg_parameter(pool, medium, cell_info(type))
                                                               : NULL};
  WeakForm *form = &equation.steady;
  memcpy(form->matrix, medium->terms, sizeof form->matrix);
  memcpy(form->load, medium->loads, sizeof form->load);
  const Formula *capacity = never_negative(pool, medium->capacity, medium->capacity);
  const Formula *test[FORM_SIZE] = {formula_literal(pool, 1)}, *trial[FORM_SIZE] = {medium->reaction};
  for (int d = 0; d < 3; d++) {
    test[FORM_DX + d] = formula_multiply(pool, equation.tau, medium->velocity[d]);
    trial[FORM_DX + d] = formula_multiply(pool, capacity, medium->velocity[d]);
    for (int e = 0; e < 3; e++) {
      const Formula *k = never_negative(pool, medium->diffusivity[d][e],
                                        d == e ? medium->given.diffusivity[d][d].formula : NULL);
      form->matrix[FORM_DX + d][FORM_DX + e] = formula_add(pool, form->matrix[FORM_DX + d][FORM_DX + e], k);
    }
  }
  for (int a = 0; a < FORM_SIZE; a++) {
    equation.mass.matrix[a][FORM_VALUE] = formula_multiply(pool, test[a], capacity);
    accumulate(pool, &form->load[a], test[a], medium->source);
    for (int b = 0; b < FORM_SIZE; b++) {
      const bool mirrored = b >= FORM_DX && b < a; /* the same product, written so that its symmetry shows */
      accumulate(pool, &form->matrix[a][b], test[mirrored ? b : a], trial[mirrored ? a : b]);
    }
  }
  if (cell_info(type)->order > 1) stabilise_diffusion(pool, medium, &test[FORM_DX], form);
  return equation;
}

WeakForm weak_form_of_exchange(FormulaPool *pool, const Formula *exchange, const Formula *supply) {
  return (WeakForm){.matrix[FORM_VALUE][FORM_VALUE] = never_negative(pool, exchange, exchange),
                    .load[FORM_VALUE] = supply};
}

static const Formula *solution_part(FormulaPool *pool, int part) {
  return formula_variable(pool, VAR_U + part);
}

void equation_residual(FormulaPool *pool, const Equation *equation, const Formula *residual[FORM_SIZE]) {
  for (int a = 0; a < FORM_SIZE; a++) {
    residual[a] = formula_subtract(pool, NULL, equation->steady.load[a]);
    accumulate(pool, &residual[a], equation->mass.matrix[a][FORM_VALUE], formula_variable(pool, VAR_DUDT));
    for (int b = 0; b < FORM_SIZE; b++)
      accumulate(pool, &residual[a], equation->steady.matrix[a][b], solution_part(pool, b));
  }
}

/* The derivative of one row of the residual through its coefficients alone. */
static const Formula *sensitivity(FormulaPool *pool, const Equation *equation, int test, Variable by) {
  const Formula *sum = formula_subtract(pool, NULL, formula_partial(pool, equation->steady.load[test], by));
  accumulate(pool, &sum, formula_partial(pool, equation->mass.matrix[test][FORM_VALUE], by),
             formula_variable(pool, VAR_DUDT));
  for (int b = 0; b < FORM_SIZE; b++)
    accumulate(pool, &sum, formula_partial(pool, equation->steady.matrix[test][b], by),
               solution_part(pool, b));
  return sum;
}

WeakForm equation_linearise(FormulaPool *pool, const Equation *equation, const Formula *newton) {
  WeakForm form = equation->steady;
  for (int a = 0; a < FORM_SIZE; a++)
    for (int b = 0; b < FORM_SIZE; b++) {
      const Formula *extra = sensitivity(pool, equation, a, VAR_U + b);
      if (!extra) continue;
      extra = formula_if(pool, newton, extra, NULL);
      form.matrix[a][b] = formula_add(pool, form.matrix[a][b], extra);
      accumulate(pool, &form.load[a], extra, solution_part(pool, b));
    }
  return form;
}

WeakForm weak_form_with_implicit_sink(FormulaPool *pool, WeakForm form) {
  const Formula *slope = formula_subtract(pool, NULL, formula_partial(pool, form.load[FORM_VALUE], VAR_U));
  if (!slope) return form;
  const Formula *is_finite = formula_binary(pool, OP_LESS, slope, formula_constant(pool, 1e30));
  const Formula *sink = formula_if(pool, is_finite, formula_binary(pool, OP_MAX, slope, NULL), NULL);
  form.matrix[FORM_VALUE][FORM_VALUE] = formula_add(pool, form.matrix[FORM_VALUE][FORM_VALUE], sink);
  accumulate(pool, &form.load[FORM_VALUE], sink, formula_variable(pool, VAR_U));
  return form;
}

WeakForm weak_form_matrix_part(WeakForm form) {
  memset(form.load, 0, sizeof form.load);
  return form;
}

WeakForm weak_form_load_part(WeakForm form) {
  WeakForm part = {0};
  memcpy(part.load, form.load, sizeof part.load);
  return part;
}

unsigned weak_form_matrix_terms(const WeakForm *form) {
  unsigned terms = 0;
  for (int a = 0; a < FORM_SIZE; a++)
    for (int b = 0; b < FORM_SIZE; b++)
      terms |= (unsigned)(form->matrix[a][b] != NULL) << (FORM_SIZE * a + b);
  return terms;
}

unsigned weak_form_load_terms(const WeakForm *form) {
  unsigned terms = 0;
  for (int a = 0; a < FORM_SIZE; a++) terms |= (unsigned)(form->load[a] != NULL) << a;
  return terms;
}

bool weak_form_has_symmetric_gradients(const WeakForm *form) {
  bool symmetric = true;
  for (int a = FORM_DX; a < FORM_SIZE; a++)
    for (int b = FORM_DX; b < a; b++) symmetric &= form->matrix[a][b] == form->matrix[b][a];
  return symmetric;
}

bool weak_form_has_curvature(const WeakForm *form) {
  const Formula *const(*k)[3] = form->diffusivity;
  return any_of(form->streamline) && (any_of(k[0]) || any_of(k[1]) || any_of(k[2]));
}

void weak_form_list(const WeakForm *form, const Formula *list[WEAK_FORM_LENGTH]) {
  memcpy(list, form->matrix, sizeof form->matrix);
  memcpy(list + WEAK_FORM_LOAD, form->load, sizeof form->load);
  memcpy(list + WEAK_FORM_STREAMLINE, form->streamline, sizeof form->streamline);
  memcpy(list + WEAK_FORM_DIFFUSIVITY, form->diffusivity, sizeof form->diffusivity);
}

unsigned weak_form_uses(const WeakForm *form) {
  const Formula *list[WEAK_FORM_LENGTH];
  weak_form_list(form, list);
  unsigned uses = 0;
  for (int i = 0; i < WEAK_FORM_LENGTH; i++) uses |= formula_uses(list[i]);
  return uses;
}
