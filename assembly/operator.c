#include "assembly/operator.h"

#include "assembly/matrix/scatter.h"
#include "common/clock.h"
#include "common/memory.h"

static void point_into(Operator *op, double *sums) {
  op->matrix = op->has_matrix ? sums : NULL;
  op->load = sums + (op->has_matrix ? op->pattern->map.entry_count : 0);
}

static size_t sum_count(const Operator *op) {
  return (size_t)(op->has_matrix ? op->pattern->map.entry_count : 0) + op->pattern->map.row_count;
}

Status operator_create(const Compute *compute, const Pattern *pattern, const Integral *integrals, int count,
                       bool with_matrix, Operator *op) {
  *op = (Operator){pattern, .has_matrix = with_matrix};
  unsigned matrix_terms = 0, load_terms = 0;
  for (int i = 0; i < count; i++) {
    matrix_terms |= weak_form_matrix_terms(&integrals[i].form);
    load_terms |= weak_form_load_terms(&integrals[i].form);
    op->uses |= weak_form_uses(&integrals[i].form);
  }
  op->on_device = compute->assembly == ASSEMBLY_DEVICE && (with_matrix ? matrix_terms : load_terms);
  if (!op->on_device && (with_matrix || load_terms))
    point_into(op, op->host_sums = NEW(double, sum_count(op)));
  if (!matrix_terms && !load_terms) return OK;
  return integrator_create(compute, pattern->map.mesh, integrals, count, op->on_device ? &pattern->map : NULL,
                           &op->integrator);
}

void operator_free(Operator *op) {
  integrator_destroy(&op->integrator);
  free(op->host_sums);
  *op = (Operator){0};
}

static Status sum_on_host(Operator *op, double *seconds) {
  Scatter scatter = {op->pattern, op->matrix, op->load, 0};
  for (ElementBatch batch = {0};;) {
    const double start = clock_now();
    if (batch.count == 0)
      scatter_begin(&scatter);
    else
      scatter_add(&scatter, &batch);
    *seconds += clock_now() - start;
    TRY(integrator_next(op->integrator, &batch));
    if (batch.count == 0) break;
  }
  scatter_end(&scatter);
  return OK;
}

static Status sum_on_device(Operator *op) {
  double *sums = NULL;
  TRY(integrator_sum(op->integrator, op->is_edited, &sums));
  point_into(op, sums);
  return OK;
}

Status operator_build(Operator *op, const State *state, double seconds[WORK_KIND_COUNT]) {
  if (!op->integrator) return OK;
  TRY(integrator_start(op->integrator, state));
  TRY(op->on_device ? sum_on_device(op) : sum_on_host(op, &seconds[WORK_SCATTER]));
  integrator_collect_times(op->integrator, seconds);
  return OK;
}

void operator_shed(Operator *op) {
  if (op->integrator) integrator_shed(op->integrator);
}
