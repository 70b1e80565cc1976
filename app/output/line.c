#include "app/output/line.h"

#include "app/output/writers.h"
#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/sample/locate.h"

static double value_at(const Spot *spot, const State *state) {
  if (!spot->ours || !state->u) return 0;
  Shapes shapes;
  Sample sample;
  sample_cell(state->mesh, spot->location.cell, spot->location.reference, &shapes, &sample);
  return sample_interpolate(&sample, state->u);
}

Line line_sample(const Output *output, const State *state, const Communicator *comm) {
  const int count = output->points, last = LARGER(count - 1, 1);
  Line line = {count, 0, allocate((size_t)count, sizeof *line.rows)};
  SCRATCH double(*points)[3] = allocate((size_t)count, sizeof *points);
  SCRATCH Spot *spots = NEW(Spot, count);
  SCRATCH double *values = NEW(double, count);
  double span[3];
  vec3_subtract(output->end, output->start, span);
  for (int i = 0; i < count; i++) {
    line.rows[i][LINE_S] = vec3_length(span) * i / last;
    for (int d = 0; d < 3; d++)
      line.rows[i][LINE_X + d] = points[i][d] =
          i == last ? output->end[d] : output->start[d] + span[d] * i / last;
  }
  mesh_find_points(state->mesh, comm, points, count, spots);
  for (int i = 0; i < count; i++) values[i] = value_at(&spots[i], state);
  comm_sum(comm, values, count);
  for (int i = 0; i < count; i++) {
    line.rows[i][LINE_U] = spots[i].found ? values[i] : NAN;
    line.outside += !spots[i].found;
  }
  return line;
}

void line_free(Line *line) { free(TAKE(line->rows)); }

Status line_write(const ResultFolder *folder, const Output *output, const Snapshot *snapshot) {
  SCOPED(line_free) Line line = line_sample(output, &snapshot->state, folder->comm);
  if (line.outside > 0)
    log_warning(folder->log, "%s:%d: %d of the line's %d points are outside the mesh; %s leaves them out",
                output->place.file, output->place.line, line.outside, line.count, output->path);
  SCOPED(draft_discard) Draft draft = {0};
  TRY(folder_draft(folder, output->path, folder->comm->rank == 0, &draft));
  if (draft.stream) fputs("s,x,y,z,u\n", draft.stream);
  for (int i = 0; draft.stream && i < line.count; i++) {
    const double *row = line.rows[i];
    if (!isnan(row[LINE_U])) csv_write_row(row[LINE_S], row + LINE_X, LINE_WIDTH - 1, draft.stream);
  }
  return folder_commit(folder, &draft);
}
