#include "assembly/matrix/pattern.h"

#include "common/memory.h"

#include <string.h>

/* Rows are worked on in chunks, by as many threads as there are. */
enum { CHUNK = 2048 };

/* The cells that touch each row. */
typedef struct {
  int64_t *starts; /* [row_count + 2] */
  int32_t *cells;
} Incidence;

/* What one thread needs for one row after another. */
typedef struct {
  int32_t *seen_by;    /* [row_count]: one more than the last row that had this column */
  uint16_t *places;    /* [row_count]: this column's place in that row */
  int32_t *columns;    /* of the chunk's rows so far */
  int32_t *neighbours; /* of the row, with repeats */
  size_t capacity;
} Workspace;

Status pattern_check_size(double entries_per_rank, double unknowns) {
  if (unknowns > INT32_MAX)
    return fail(EXIT_INPUT,
                "the problem has %.3g unknowns, past the %d that 32-bit indices in PETSc and prismfem can "
                "count; use a coarser mesh",
                unknowns, INT32_MAX);
  if (entries_per_rank > INT32_MAX)
    return fail(EXIT_INPUT,
                "the matrix has about %.3g entries on each rank, past the %d that PETSc's 32-bit indices can "
                "count; use at least %.0f times as many ranks (mpirun -n), or a coarser mesh",
                entries_per_rank, INT32_MAX, entries_per_rank / INT32_MAX + 0.5);
  return OK;
}

static Incidence incidence_create(const Numbering *numbering) {
  const Mesh *mesh = numbering->mesh;
  Incidence incidence = {.starts = NEW(int64_t, numbering->row_count + 2)};
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    const size_t count = (size_t)mesh->ranges[type].count * cell_info(type)->node_count;
    for (size_t k = 0; k < count; k++)
      incidence.starts[numbering->node_rows[mesh->ranges[type].nodes[k]] + 2]++;
  }
  for (int32_t row = 0; row < numbering->row_count; row++)
    incidence.starts[row + 2] += incidence.starts[row + 1];
  incidence.cells = NEW(int32_t, incidence.starts[numbering->row_count + 1]);
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) {
    const CellRange *range = &mesh->ranges[type];
    const int32_t *node = range->nodes, n = cell_info(type)->node_count;
    for (int32_t cell = range->first; cell < range->first + range->count; cell++)
      for (int i = 0; i < n; i++)
        incidence.cells[incidence.starts[numbering->node_rows[*node++] + 1]++] = cell;
  }
  return incidence;
}

static int part_of(const Numbering *numbering, int32_t row, int32_t column) {
  if (row >= numbering->unknown_count || column >= numbering->first_fixed) return PART_REST;
  return column < numbering->unknown_count ? PART_OWN : PART_HALO;
}

/* A cell's nodes and their places. Neighbours are mostly of one type, so the view remembers the last one. */
typedef struct {
  CellRange range;
  size_t n;
  uint16_t *places;
} TypeView;

static size_t view_cell(const Pattern *pattern, int32_t cell, TypeView *view) {
  if (cell < view->range.first || cell >= view->range.first + view->range.count) {
    const CellType type = mesh_cell_type(pattern->map.mesh, cell);
    *view =
        (TypeView){pattern->map.mesh->ranges[type], cell_info(type)->node_count, pattern->map.places[type]};
  }
  return (size_t)(cell - view->range.first) * view->n;
}

/* Lists the rows of the nodes of each cell that touches `row`, one cell after another. */
static size_t list_neighbours(const Pattern *pattern, const Incidence *incidence, int32_t row, TypeView *view,
                              int32_t *neighbours) {
  const int32_t *node_rows = pattern->map.node_rows;
  size_t count = 0;
  for (int64_t k = incidence->starts[row]; k < incidence->starts[row + 1]; k++) {
    const size_t first = view_cell(pattern, incidence->cells[k], view), n = view->n;
    const int32_t *nodes = view->range.nodes + first;
    for (size_t j = 0; j < n; j++) neighbours[count++] = node_rows[nodes[j]];
  }
  return count;
}

/* Writes the distinct neighbours in ascending order, and returns how many they are. */
static int32_t collect_columns(const int32_t *neighbours, size_t length, int32_t row, int32_t *seen_by,
                               int32_t *columns) {
  int32_t count = 0;
  for (size_t k = 0; k < length; k++) {
    if (seen_by[neighbours[k]] == row + 1) continue;
    seen_by[neighbours[k]] = row + 1;
    columns[count++] = neighbours[k];
  }
  for (int32_t sorted = 1; sorted < count; sorted++) {
    int32_t column = columns[sorted], k = sorted;
    for (; k > 0 && columns[k - 1] > column; k--) columns[k] = columns[k - 1];
    columns[k] = column;
  }
  return count;
}

static void write_places(const Pattern *pattern, const Incidence *incidence, int32_t row, TypeView *view,
                         const int32_t *neighbours, const uint16_t *places) {
  for (int64_t k = incidence->starts[row]; k < incidence->starts[row + 1]; k++) {
    const size_t first = view_cell(pattern, incidence->cells[k], view), n = view->n;
    for (size_t i = 0; i < n; i++) {
      if (neighbours[i] != row) continue; /* several are, where a periodic cell meets itself */
      uint16_t *target = view->places + (first + i) * n;
      for (size_t j = 0; j < n; j++) target[j] = places[neighbours[j]];
    }
    neighbours += n;
  }
}

/* Leaves the length of each run in map.starts, and returns the chunk's columns. */
static int32_t *survey_chunk(const Pattern *pattern, const Incidence *incidence, int32_t first,
                             Workspace *work) {
  const int32_t row_count = pattern->map.row_count, end = SMALLER(first + CHUNK, row_count);
  const size_t most = (size_t)(incidence->starts[end] - incidence->starts[first]) * MAX_CELL_NODES + 1;
  if (most > work->capacity) {
    work->columns = reallocate(work->columns, work->capacity = most, sizeof(int32_t));
    work->neighbours = reallocate(work->neighbours, most, sizeof(int32_t));
  }
  TypeView view = {0};
  size_t filled = 0;
  for (int32_t row = first; row < end; row++) {
    int32_t *columns = work->columns + filled, lengths[MATRIX_PARTS] = {0};
    const size_t length = list_neighbours(pattern, incidence, row, &view, work->neighbours);
    const int32_t count = collect_columns(work->neighbours, length, row, work->seen_by, columns);
    for (int32_t k = 0; k < count; k++) {
      const int part = part_of(pattern->numbering, row, columns[k]);
      work->places[columns[k]] = (uint16_t)(part << OFFSET_BITS | lengths[part]++);
    }
    write_places(pattern, incidence, row, &view, work->neighbours, work->places);
    for (int part = 0; part < MATRIX_PARTS; part++)
      pattern->map.starts[(size_t)part * row_count + row] = lengths[part];
    filled += count;
  }
  return COPY(int32_t, work->columns, filled);
}

static void survey(const Pattern *pattern, int32_t **chunks, int32_t chunk_count) {
  Incidence incidence = incidence_create(pattern->numbering);
#pragma omp parallel
  {
    Workspace work = {.seen_by = NEW(int32_t, pattern->map.row_count),
                      .places = NEW(uint16_t, pattern->map.row_count),
                      .columns = NEW(int32_t, 0),
                      .neighbours = NEW(int32_t, 0)};
#pragma omp for schedule(dynamic, 4)
    for (int32_t c = 0; c < chunk_count; c++) chunks[c] = survey_chunk(pattern, &incidence, c * CHUNK, &work);
    free(work.seen_by);
    free(work.places);
    free(work.columns);
    free(work.neighbours);
  }
  free(incidence.starts);
  free(incidence.cells);
}

static Status lengths_to_starts(GatherMap *map) {
  int64_t total = 0;
  for (size_t run = 0; run <= (size_t)MATRIX_PARTS * map->row_count; run++) {
    const int32_t length = map->starts[run];
    if (length > LONGEST_RUN)
      return fail(EXIT_INPUT, "a node of %s has %d neighbours, and the limit is %d; mesh it more evenly",
                  map->mesh->name, length, LONGEST_RUN);
    map->starts[run] = (int32_t)total;
    total += length;
  }
  map->entry_count = (int32_t)total;
  return pattern_check_size((double)total + map->row_count, 0);
}

static void store_chunk(const Pattern *pattern, int32_t first, const int32_t *columns) {
  for (int32_t row = first; row < SMALLER(first + CHUNK, pattern->map.row_count); row++)
    EACH_ENTRY (k, pattern, row) pattern->columns[k] = *columns++;
}

Status pattern_create(const Numbering *numbering, Pattern *pattern) {
  const Mesh *mesh = numbering->mesh;
  *pattern = (Pattern){numbering, .map = {mesh, numbering->row_count, .node_rows = numbering->node_rows}};
  pattern->map.starts = NEW(int32_t, (size_t)MATRIX_PARTS * numbering->row_count + 1);
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++)
    pattern->map.places[type] = NEW(uint16_t, (size_t)mesh->ranges[type].count * cell_info(type)->node_count *
                                                  cell_info(type)->node_count);
  const int32_t chunk_count = (numbering->row_count + CHUNK - 1) / CHUNK;
  SCRATCH int32_t **chunks = NEW(int32_t *, chunk_count);
  survey(pattern, chunks, chunk_count);
  Status status = lengths_to_starts(&pattern->map);
  if (!status) pattern->columns = NEW(int32_t, pattern->map.entry_count);
#pragma omp parallel for
  for (int32_t c = 0; c < chunk_count; c++) {
    if (!status) store_chunk(pattern, c * CHUNK, chunks[c]);
    free(chunks[c]);
  }
  return comm_agree(numbering->comm, status);
}

void pattern_free(Pattern *pattern) {
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++) free(pattern->map.places[type]);
  free(pattern->map.starts);
  free(pattern->columns);
  *pattern = (Pattern){0};
}

int32_t pattern_find(const Pattern *pattern, int32_t row, int32_t column) {
  const int32_t *starts = pattern_starts(pattern, part_of(pattern->numbering, row, column));
  int32_t low = starts[row], high = starts[row + 1] - 1;
  while (low < high) {
    const int32_t middle = low + (high - low) / 2;
    if (pattern->columns[middle] < column)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}
