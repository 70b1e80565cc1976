/* Fills the arrays that kernels/element.cl reads. */
#include "integration/stream/batch.h"

#include "integration/kernel_source.h"
#include "mesh/sample/field.h"
#include "mesh/sample/quadrature.h"

Inputs inputs_empty(MemoryModel memory) {
  const Array empty = {.model = memory};
  return (Inputs){.element_nodes = empty,
                  .coordinates = empty,
                  .nodal = empty,
                  .fields = empty,
                  .rows = empty,
                  .visits = empty,
                  .positions = empty};
}

void inputs_free(Inputs *inputs, Queue *queue) {
  Array *arrays[] = {&inputs->element_nodes, &inputs->coordinates, &inputs->nodal,    &inputs->fields,
                     &inputs->rows,          &inputs->visits,      &inputs->positions};
  for (int i = 0; i < COUNT_OF(arrays); i++) array_free(arrays[i], queue);
  free(TAKE(inputs->nodes));
  inputs->batch = NULL;
}

size_t inputs_bytes(const Plan *plan, const Batch *batch, const Engine *engine) {
  const Task *task = &plan->tasks[batch->task];
  Rule rule;
  cell_rule(task->integral.block->type, RULE_SOLVE, &rule);
  const size_t visits = padded_count(engine, batch->count) * task->node_count;
  const size_t nodes = SMALLER(visits, (size_t)plan->state.mesh->node_count);
  const size_t for_sums =
      nodes * sizeof(RowRecord) + visits * (sizeof(int32_t) + task->node_count * sizeof(uint16_t));
  return visits * sizeof(int32_t) +
         nodes * (3 + nodal_value_count(task->code) + task->code->unknown_count) * sizeof(double) +
         (plan->map ? for_sums : 0) +
         padded_count(engine, batch->count) * rule.count * task->code->field_count * sizeof(double);
}

/* Lists the nodes that the batch uses, in the mesh's order, and numbers them in plan->numbers. Cells are
 * sorted by their nodes, so those lie in a narrow range. */
static void number_nodes(Inputs *inputs, const Plan *plan) {
  const Batch *batch = inputs->batch;
  const Task *task = &plan->tasks[batch->task];
  int32_t lowest = INT32_MAX, highest = 0, count = 0;
#pragma omp parallel for reduction(min : lowest) reduction(max : highest) if (batch->count > WORTH_THREADS)
  for (int32_t e = 0; e < batch->count; e++) {
    int32_t buffer[MAX_FACE_NODES];
    const int32_t *nodes = block_nodes(plan->state.mesh, task->integral.block, batch->first + e, buffer);
    for (int i = 0; i < task->node_count; i++) {
#pragma omp atomic write
      plan->numbers[nodes[i]] = 0;
      lowest = SMALLER(lowest, nodes[i]), highest = LARGER(highest, nodes[i]);
    }
  }
  int32_t *used =
      reallocate(inputs->nodes, SMALLER(highest - lowest + 1, batch->count * task->node_count), sizeof *used);
  for (int32_t node = lowest; node <= highest; node++)
    if (plan->numbers[node] == 0) used[plan->numbers[node] = count++] = node;
  inputs->nodes = reallocate(used, count, sizeof *used);
  inputs->node_count = count;
}

static Status load_element_nodes(Inputs *inputs, const Plan *plan, const Engine *engine, Queue *queue) {
  const Batch *batch = inputs->batch;
  const Task *task = &plan->tasks[batch->task];
  const size_t padded = padded_count(engine, batch->count), n = task->node_count;
  TRY(array_open_for_upload(&inputs->element_nodes, queue, padded * n * sizeof(int32_t)));
  int32_t *element_nodes = inputs->element_nodes.host;
  number_nodes(inputs, plan);
#pragma omp parallel for if (batch->count > WORTH_THREADS)
  for (int32_t e = 0; e < (int32_t)padded; e++) {
    int32_t buffer[MAX_FACE_NODES], *tile = element_nodes + tiled_index(engine->tile, n, e, 0);
    const int32_t *nodes = block_nodes(plan->state.mesh, task->integral.block,
                                       batch->first + SMALLER(e, batch->count - 1), buffer);
    for (size_t i = 0; i < n; i++) tile[i * engine->tile] = plan->numbers[nodes[i]];
  }
  for (int32_t k = 0; k < inputs->node_count; k++) plan->numbers[inputs->nodes[k]] = -1;
  return array_close_upload(&inputs->element_nodes, queue);
}

static Status load_coordinates(Inputs *inputs, const Plan *plan, Precision precision, Queue *queue) {
  const Mesh *mesh = plan->state.mesh;
  const double scale = 1 / plan->length;
  const size_t parts = sizeof(double) / scalar_size(precision);
  TRY(array_open_for_upload(&inputs->coordinates, queue, inputs->node_count * sizeof *mesh->coordinates));
#pragma omp parallel for if (inputs->node_count > WORTH_THREADS)
  for (size_t k = 0; k < (size_t)inputs->node_count; k++)
    for (int d = 0; d < 3; d++) {
      double rest = scale * mesh->coordinates[inputs->nodes[k]][d];
      for (size_t part = 0; part < parts; part++) {
        const size_t index = (k * parts + part) * 3 + d;
        scalar_put(inputs->coordinates.host, precision, index, rest);
        rest -= scalar_get(inputs->coordinates.host, precision, index);
      }
    }
  return array_close_upload(&inputs->coordinates, queue);
}

/* Evaluates what the host supplies at each quadrature point. The batch's last element also fills the rest of
 * its tile.
 *
 * A value may belong to a branch that the kernel does not take, so a NODATA cell in it is not noted; the
 * checks of the model find any that counts. They cannot for a value that depends on the state, so there it is
 * noted. */
static void sample_fields(const Plan *plan, const Batch *batch, const Engine *engine, void *values) {
  const Task *task = &plan->tasks[batch->task];
  const Block part = {task->integral.block->type, .count = batch->count,
                      task->integral.block->members + batch->first};
  const int field_count = task->code->field_count;
  const bool speculative = !(formulas_use(task->code->fields, field_count) & USES_STATE);
#pragma omp parallel if (part.count > QUADRATURE_CHUNK)
  EACH_POINT (point, &part, &plan->state, RULE_SOLVE, task->code->fields, field_count, .in_threads = true,
              .speculative = speculative) {
    const size_t end = point.k + 1 < batch->count ? (size_t)point.k + 1 : padded_count(engine, batch->count);
    for (int f = 0; f < field_count; f++)
      for (size_t e = point.k; e < end; e++)
        scalar_put(values, engine->precision,
                   tiled_index(engine->tile, point.count * field_count, e, point.q * field_count + f),
                   point.values[f]);
  }
}

static Status load_fields(Inputs *inputs, const Plan *plan, const Engine *engine, Queue *queue) {
  const Task *task = &plan->tasks[inputs->batch->task];
  if (task->code->field_count == 0) return OK;
  Rule rule;
  cell_rule(task->integral.block->type, RULE_SOLVE, &rule);
  const size_t count = padded_count(engine, inputs->batch->count) * rule.count * task->code->field_count;
  TRY(array_open_for_upload(&inputs->fields, queue, count * scalar_size(engine->precision)));
  sample_fields(plan, inputs->batch, engine, inputs->fields.host);
  return array_close_upload(&inputs->fields, queue);
}

static Status load_solution(Inputs *inputs, const Plan *plan, const FormulaCode *code, Precision precision,
                            Queue *queue) {
  const int own = nodal_value_count(code), count = own + code->unknown_count;
  if (count == 0) return OK;
  TRY(array_resize(&inputs->nodal, queue, (size_t)inputs->node_count * count * scalar_size(precision)));
  TRY(array_acquire_for_host(&inputs->nodal, queue, INTENT_OVERWRITE));
  const double *values[count];
  const int32_t *their_nodes[count];
  for (int item = 0; item < count; item++) {
    const FieldTerm *term = item < own ? NULL : &code->unknowns[item - own];
    values[item] = term ? field_nodal(plan->state.fields[term->field], term->component)
                        : state_values(&plan->state, item == 0 ? VAR_U : VAR_DUDT + item - 1);
    their_nodes[item] = term ? plan->overlaps->nodes[term->field] : NULL;
  }
#pragma omp parallel for if (inputs->node_count > 5 * WORTH_THREADS)
  for (size_t k = 0; k < (size_t)inputs->node_count; k++)
    for (int item = 0; item < count; item++) {
      const int32_t node = their_nodes[item] ? their_nodes[item][inputs->nodes[k]] : inputs->nodes[k];
      scalar_put(inputs->nodal.host, precision, count * k + item, values[item] ? values[item][node] : 0);
    }
  return OK;
}

Status inputs_load(Inputs *inputs, const Plan *plan, const Batch *batch, const Engine *engine, Queue *queue) {
  const FormulaCode *code = plan->tasks[batch->task].code;
  const bool is_new = inputs->batch != batch;
  if (is_new) {
    inputs->batch = batch;
    TRY(load_element_nodes(inputs, plan, engine, queue));
    TRY(load_coordinates(inputs, plan, engine->precision, queue));
    if (plan->map) TRY(inputs_load_rows(inputs, plan, queue));
  }
  if (is_new || formulas_use(code->fields, code->field_count) & (USES_TIME | USES_SCHEME | USES_STATE))
    TRY(load_fields(inputs, plan, engine, queue));
  return load_solution(inputs, plan, code, engine->precision, queue);
}
