#include "assembly/operator.h"

#include "assembly/scatter.h"

#include <string.h>

Status operator_create(const Compute *compute, KernelUnits units, const GatherMap *map,
                       const Integrals *integrals, Log *log, Operator *op) {
  *op = (Operator){map, .formula_count = integrals->count * WEAK_FORM_LENGTH};
  op->formulas = NEW(const Formula *, op->formula_count);
  unsigned matrix_terms = 0, load_terms = 0;
  for (int i = 0; i < integrals->count; i++) {
    matrix_terms |= weak_form_matrix_terms(&integrals->list[i].form);
    load_terms |= weak_form_load_terms(&integrals->list[i].form);
    weak_form_list(&integrals->list[i].form, op->formulas + i * WEAK_FORM_LENGTH);
  }
  if (matrix_terms || integrals->needs_matrix) op->matrix = matrix_create(&map->sparsity);
  if (!matrix_terms && !load_terms) return OK;
  op->load = vector_create(map->sparsity.layout);

  op->is_for_host = compute->solver == SITE_HOST;
  op->on_device = compute->assembly == SITE_DEVICE && (matrix_terms || !op->matrix.values);
  const size_t sums = (matrix_terms ? (size_t)map->sparsity.entry_count : 0) + map->sparsity.row_count;
  if (op->on_device) TRY(compute_find_room(compute, sums, log, &op->on_device));
  const DeviceSums target = {map, {op->matrix.values, op->load.values}};
  TRY(integrator_create(compute, map->mesh, units, integrals->list, integrals->count,
                        op->on_device ? &target : NULL, &op->integrator));
  return matrix_terms && !op->on_device && !op->is_for_host
             ? integrator_share(op->integrator, op->matrix.values)
             : OK;
}

/* The sums may live on one of the integrator's queues. */
void operator_free(Operator *op) {
  matrix_free(&op->matrix);
  vector_free(&op->load);
  integrator_destroy(&op->integrator);
  free(op->formulas);
  *op = (Operator){0};
}

/* What the host will need is fetched here, where that counts as part of building it. */
static Status sum_on_device(Operator *op, Intent intent) {
  TRY(integrator_sum(op->integrator));
  if (op->matrix.values && op->is_for_host) TRY(values_fetch(op->matrix.values, intent));
  return values_fetch(op->load.values, INTENT_READ);
}

Status operator_update(Operator *op, const State *state, Stamp more, Intent intent, AssemblyCost *cost,
                       bool *is_new) {
  *is_new = stamp_renew(&op->stamp, stamp_join(state_stamp(state, op->formulas, op->formula_count), more));
  if (*is_new && !op->integrator && op->matrix.values)
    memset(matrix_write(&op->matrix), 0, op->matrix.values->count * sizeof(double));
  if (!*is_new || !op->integrator) return OK;
  cost->integrations++;
  TRY(integrator_start(op->integrator, state));
  TRY(op->on_device
          ? sum_on_device(op, intent)
          : scatter_pass(op->integrator, op->map, &op->matrix, &op->load, &cost->seconds[WORK_SCATTER]));
  integrator_collect_times(op->integrator, cost->seconds);
  return OK;
}
