/* Fills the arrays that kernels/gather.cl reads: for each row that a batch touches, its visits to elements.
 */
#include "integration/stream/batch.h"

#include "common/memory.h"

#include <string.h>

enum { ROW_SIZE = 2 + MATRIX_PARTS };

/* Numbers the batch's rows in plan->numbers, and lists them. Periodic images of a node share its row. */
static int32_t number_rows(const Inputs *inputs, const Plan *plan, int32_t *rows) {
  int32_t count = 0;
  for (int32_t k = 0; k < inputs->node_count; k++) {
    const int32_t row = plan->map->node_rows[inputs->nodes[k]];
    if (plan->numbers[row] < 0) rows[plan->numbers[row] = count++] = row;
  }
  return count;
}

/* `first` is [row_count + 1]. */
static void count_visits(const Inputs *inputs, const Plan *plan, int32_t *first) {
  const Task *task = &plan->tasks[inputs->batch->task];
  int32_t buffer[MAX_FACE_NODES];
  for (int32_t e = 0; e < inputs->batch->count; e++) {
    const int32_t *nodes =
        block_nodes(plan->state.mesh, task->integral.block, inputs->batch->first + e, buffer);
    for (int i = 0; i < task->node_count; i++) first[plan->numbers[plan->map->node_rows[nodes[i]]] + 1]++;
  }
  for (int32_t r = 0; r < inputs->row_count; r++) first[r + 1] += first[r];
}

static void describe_rows(const Inputs *inputs, const Plan *plan, const int32_t *rows, const int32_t *first) {
  int32_t(*records)[ROW_SIZE] = inputs->rows.host;
  for (int32_t r = 0; r < inputs->row_count; r++) {
    records[r][0] = first[r];
    records[r][1] = plan->load_start + rows[r];
    for (int part = 0; part < MATRIX_PARTS; part++)
      records[r][2 + part] = gather_entry(plan->map, rows[r], part << OFFSET_BITS);
  }
  records[inputs->row_count][0] = first[inputs->row_count];
}

static void list_visits(const Inputs *inputs, const Plan *plan, int tile, int32_t *next) {
  const Task *task = &plan->tasks[inputs->batch->task];
  const size_t n = task->node_count;
  int32_t(*visits)[2] = inputs->visits.host, node_buffer[MAX_FACE_NODES];
  uint16_t *all_places = inputs->places.host, place_buffer[MAX_FACE_NODES * MAX_FACE_NODES];
  for (int32_t e = 0; e < inputs->batch->count; e++) {
    const int32_t *nodes =
        block_nodes(plan->state.mesh, task->integral.block, inputs->batch->first + e, node_buffer);
    const uint16_t *places =
        gather_places(plan->map, task->integral.block, inputs->batch->first + e, n, place_buffer);
    for (size_t i = 0; i < n; i++) {
      const size_t visit = next[plan->numbers[plan->map->node_rows[nodes[i]]]]++;
      visits[visit][0] = (int32_t)tiled_index(tile, task->output_size, e, task->matrix_size ? i * n : 0);
      visits[visit][1] = (int32_t)tiled_index(tile, task->output_size, e, task->matrix_size + i);
      if (task->matrix_size) memcpy(all_places + visit * n, places + i * n, n * sizeof *places);
    }
  }
}

Status inputs_load_rows(Inputs *inputs, const Plan *plan, const Engine *engine, Queue *queue) {
  const Task *task = &plan->tasks[inputs->batch->task];
  const size_t elements = inputs->batch->count;
  SCRATCH int32_t *rows = NEW(int32_t, inputs->node_count);
  inputs->row_count = number_rows(inputs, plan, rows);
  TRY(array_open_for_writing(&inputs->rows, queue, (inputs->row_count + 1) * sizeof(int32_t[ROW_SIZE])));
  TRY(array_open_for_writing(&inputs->visits, queue, elements * task->node_count * sizeof(int32_t[2])));
  TRY(array_open_for_writing(&inputs->places, queue, elements * task->matrix_size * sizeof(uint16_t)));
  SCRATCH int32_t *first = NEW(int32_t, inputs->row_count + 1);
  count_visits(inputs, plan, first);
  describe_rows(inputs, plan, rows, first);
  list_visits(inputs, plan, engine->tile, first);
  for (int32_t r = 0; r < inputs->row_count; r++) plan->numbers[rows[r]] = -1;
  TRY(array_settle_on_device(&inputs->rows, queue));
  TRY(array_settle_on_device(&inputs->visits, queue));
  return array_settle_on_device(&inputs->places, queue);
}
