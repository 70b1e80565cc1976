/* Fills the arrays that kernels/gather.cl reads: for each row of a batch, the elements that add to it. */
#include "integration/stream/batch.h"

#include "common/memory.h"
#include "mesh/search/sort.h"

/* Numbers the batch's rows in plan->numbers, and lists them. Periodic images of a node share its row. */
static int32_t number_rows(const Inputs *inputs, const Plan *plan, int32_t *rows) {
  int32_t count = 0;
  for (int32_t k = 0; k < inputs->node_count; k++) {
    const int32_t row = plan->map->node_rows[inputs->nodes[k]];
    if (plan->numbers[row] < 0) rows[plan->numbers[row] = count++] = row;
  }
  return count;
}

/* The row of each node of each element, in the batch's numbers. */
static int32_t *find_visited_rows(const Inputs *inputs, const Plan *plan) {
  const Task *task = &plan->tasks[inputs->batch->task];
  const size_t n = task->node_count, count = inputs->batch->count;
  int32_t *visited = NEW(int32_t, count * n);
#pragma omp parallel for if (count > WORTH_THREADS)
  for (size_t e = 0; e < count; e++) {
    int32_t buffer[MAX_FACE_NODES];
    const int32_t *nodes =
        block_nodes(plan->state.mesh, task->integral.block, inputs->batch->first + (int32_t)e, buffer);
    for (size_t i = 0; i < n; i++) visited[e * n + i] = plan->numbers[plan->map->node_rows[nodes[i]]];
  }
  return visited;
}

static void describe_rows(const Inputs *inputs, const Plan *plan, const int32_t *rows, const int32_t *first) {
  RowRecord *records = inputs->rows.host;
#pragma omp parallel for if (inputs->row_count > WORTH_THREADS)
  for (int32_t r = 0; r < inputs->row_count; r++) {
    records[r] = (RowRecord){.first_visit = first[r], .load = rows[r]};
    for (int part = 0; part < MATRIX_PARTS; part++) {
      records[r].starts[part] = gather_entry(plan->map, rows[r], part << OFFSET_BITS);
      records[r].lengths[part] = gather_run_length(plan->map, rows[r], part);
    }
  }
  records[inputs->row_count] = (RowRecord){.first_visit = first[inputs->row_count]};
}

/* `first` is [row_count + 1], and receives each row's first visit. */
static void list_visits(const Inputs *inputs, int node_count, const int32_t *visited, int32_t *first) {
  const int32_t count = inputs->batch->count * node_count;
  SCRATCH int32_t *order = sort_small_keys(visited, count, inputs->row_count, first);
  int32_t *visits = inputs->visits.host;
#pragma omp parallel for if (inputs->batch->count > WORTH_THREADS)
  for (int32_t k = 0; k < count; k++) visits[k] = order[k] / node_count << NODE_BITS | order[k] % node_count;
}

/* An entry's position counts through its row's runs, laid end to end. */
static void list_positions(const Inputs *inputs, const Plan *plan, const int32_t *rows,
                           const int32_t *visited) {
  const Task *task = &plan->tasks[inputs->batch->task];
  const size_t n = task->node_count;
#pragma omp parallel for if (inputs->batch->count > WORTH_THREADS)
  for (int32_t e = 0; e < inputs->batch->count; e++) {
    uint16_t buffer[MAX_FACE_NODES * MAX_FACE_NODES],
        *positions = (uint16_t *)inputs->positions.host + e * n * n;
    const uint16_t *places =
        gather_places(plan->map, task->integral.block, inputs->batch->first + e, n, buffer);
    for (size_t i = 0; i < n; i++) {
      int32_t before[MATRIX_PARTS] = {0};
      for (int part = 1; part < MATRIX_PARTS; part++)
        before[part] = before[part - 1] + gather_run_length(plan->map, rows[visited[e * n + i]], part - 1);
      for (size_t k = i * n; k < (i + 1) * n; k++)
        positions[k] = (uint16_t)(before[places[k] >> OFFSET_BITS] + (places[k] & (LONGEST_RUN - 1)));
    }
  }
}

Status inputs_load_rows(Inputs *inputs, const Plan *plan, Queue *queue) {
  const Task *task = &plan->tasks[inputs->batch->task];
  const size_t elements = inputs->batch->count;
  SCRATCH int32_t *rows = NEW(int32_t, inputs->node_count);
  inputs->row_count = number_rows(inputs, plan, rows);
  TRY(array_open_for_upload(&inputs->rows, queue, (inputs->row_count + 1) * sizeof(RowRecord)));
  TRY(array_open_for_upload(&inputs->visits, queue, elements * task->node_count * sizeof(int32_t)));
  TRY(array_open_for_upload(&inputs->positions, queue, elements * task->matrix_size * sizeof(uint16_t)));
  SCRATCH int32_t *first = NEW(int32_t, inputs->row_count + 1);
  SCRATCH int32_t *visited = find_visited_rows(inputs, plan);
  list_visits(inputs, task->node_count, visited, first);
  describe_rows(inputs, plan, rows, first);
  if (task->matrix_size) list_positions(inputs, plan, rows, visited);
  for (int32_t r = 0; r < inputs->row_count; r++) plan->numbers[rows[r]] = -1;
  TRY(array_close_upload(&inputs->rows, queue));
  TRY(array_close_upload(&inputs->visits, queue));
  return array_close_upload(&inputs->positions, queue);
}
