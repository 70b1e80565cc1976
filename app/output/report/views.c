#include "app/output/report/views.h"

#include "common/memory.h"
#include "mesh/lineage.h"

enum { SLICE_SIZE = 300, LINE_POINTS = 201, MOST_OF_A_KIND = 12 };

static const double NEGLIGIBLE = 0.01; /* of the largest variation along any axis */

/* Chooses the point that default slices and lines pass through: the centroid of (u - mean)^2, which lies
 * where the solution has its features. It is rounded to numbers that read well in a title. */
static void find_focus(const State *state, Range values, const Communicator *comm, double focus[3]) {
  const Mesh *mesh = state->mesh;
  const double *lower = mesh->facts.lower, *upper = mesh->facts.upper, range = values.highest - values.lowest;
  double mean = 0, moments[4] = {0};
  for (int32_t node = 0; node < mesh->owned_node_count; node++) mean += state->u[node];
  mean = comm_total(comm, mean) / (double)mesh->facts.node_count;
  for (int32_t node = 0; node < mesh->owned_node_count; node++) {
    const double weight = (state->u[node] - mean) * (state->u[node] - mean);
    for (int d = 0; d < 3; d++) moments[d] += weight * (mesh->coordinates[node][d] - lower[d]);
    moments[3] += weight;
  }
  comm_sum(comm, moments, 4);
  const bool uniform = range <= 1e-6 * fabs(mean) || !isnormal(moments[3]);
  for (int d = 0; d < mesh->facts.dimension; d++) {
    const double size = upper[d] - lower[d], fraction = uniform ? 0.5 : moments[d] / moments[3] / size;
    const double level = lower[d] + size * (fabs(fraction - 0.5) < 0.05 ? 0.5 : round(20 * fraction) / 20);
    const double unit = pow(10, floor(log10(size / 40)));
    focus[d] = fmin(fmax(unit * round(level / unit) + 0.0, lower[d]), upper[d]); /* the sum turns -0 into 0 */
  }
}

/* The most that the values differ within one row, or one column. */
static double variation(const Raster *raster, bool in_rows) {
  double most = 0;
  for (int line = 0; line < (in_rows ? raster->height : raster->width); line++) {
    double lowest = INFINITY, highest = -INFINITY;
    for (int i = 0; i < (in_rows ? raster->width : raster->height); i++) {
      const double value = raster->pixels[in_rows ? line * raster->width + i : i * raster->width + line];
      if (value != RASTER_EMPTY) lowest = SMALLER(lowest, value);
      highest = LARGER(highest, value);
    }
    most = LARGER(most, highest - lowest);
  }
  return most;
}

static void measure_variations(const State *state, const double focus[3], const Communicator *comm,
                               double variations[3]) {
  enum { FEW_PIXELS = 96 };
  const int dimension = state->mesh->facts.dimension;
  for (int axis = dimension == 3 ? 0 : 2; axis < 3 && dimension > 1; axis++) {
    SCOPED(slice_free) Slice slice = slice_create(state, axis, focus[axis], FEW_PIXELS, comm);
    variations[slice.across] = fmax(variations[slice.across], variation(&slice.raster, true));
    variations[slice.up] = fmax(variations[slice.up], variation(&slice.raster, false));
  }
}

static void add_slice(Views *views, const System *system, int equation, int axis, double level) {
  if (views->slice_count == MOST_OF_A_KIND) return;
  Slice slice = slice_create(&system->unknowns[equation].state, axis, level, SLICE_SIZE, system->comm);
  if (slice_is_empty(&slice))
    slice_free(&slice);
  else
    *APPEND(views->slices, views->slice_count) = (SliceView){equation, slice};
}

static void add_line(Views *views, const System *system, int equation, const Output *output) {
  if (views->line_count == MOST_OF_A_KIND) return;
  Line line = line_sample(output, &system->unknowns[equation].state, system->comm);
  if (line.outside == line.count)
    line_free(&line);
  else
    *APPEND(views->lines, views->line_count) = (LineView){equation, line};
}

/* Adds a slice across each axis. If u is constant along some axis, the one slice across that shows
 * everything. Where many unknowns share the page, each gets the one across which it varies least. */
static void add_default_slices(Views *views, const System *system, int equation, const double focus[3],
                               const double variations[3], double largest) {
  int only = 2;
  while (only >= 0 && variations[only] > NEGLIGIBLE * largest) only--;
  if (only < 0 && views->slice_count + 3 + (system->count - 1 - equation) > MOST_OF_A_KIND)
    for (int axis = only = 2; axis >= 0; axis--)
      if (variations[axis] < (1 - NEGLIGIBLE) * variations[only]) only = axis;
  for (int axis = 2; axis >= 0; axis--)
    if (only < 0 || axis == only) add_slice(views, system, equation, axis, focus[axis]);
}

static void add_default_line(Views *views, const System *system, int equation, const double focus[3],
                             int axis) {
  const MeshFacts *box = &system->unknowns[equation].state.mesh->facts;
  Output line = {.points = LINE_POINTS};
  for (int d = 0; d < 3; d++) {
    line.start[d] = d == axis ? box->lower[d] : focus[d];
    line.end[d] = d == axis ? box->upper[d] : focus[d];
  }
  add_line(views, system, equation, &line);
}

/* Chooses slices for an unknown that has none, and a line likewise. */
static void add_defaults(Views *views, const System *system, int equation, Range range) {
  bool needs_slices = views->slice_count < MOST_OF_A_KIND && system->problem->mesh.geometry != GEOMETRY_LINE,
       needs_line = views->line_count < MOST_OF_A_KIND;
  for (int i = 0; i < views->slice_count; i++) needs_slices &= views->slices[i].equation != equation;
  for (int i = 0; i < views->line_count; i++) needs_line &= views->lines[i].equation != equation;
  if (!needs_slices && !needs_line) return;

  const State *state = &system->unknowns[equation].state;
  double focus[3] = {0}, variations[3] = {0};
  find_focus(state, range, system->comm, focus);
  measure_variations(state, focus, system->comm, variations);
  int most_varied = 0;
  for (int d = 1; d < 3; d++)
    if (variations[d] > (1 + NEGLIGIBLE) * variations[most_varied]) most_varied = d;
  if (needs_slices) add_default_slices(views, system, equation, focus, variations, variations[most_varied]);
  if (needs_line) add_default_line(views, system, equation, focus, most_varied);
}

Views views_create(const Snapshot *snapshot, const Outcome *outcome, const Communicator *comm) {
  const System *system = snapshot->system;
  Views views = {.surface = surface_create(mesh_root(snapshot->mesh), comm)};
  for (int i = 0; i < snapshot->problem->output_count; i++) {
    const Output *output = &snapshot->problem->outputs[i];
    if (output->kind == OUTPUT_SLICE)
      add_slice(&views, system, output->equation, output->axis, output->level);
    for (int e = 0; e < system->count && output->kind == OUTPUT_LINE; e++)
      if (output_shows(output, e)) add_line(&views, system, e, output);
  }
  for (int e = 0; e < system->count; e++) add_defaults(&views, system, e, outcome->equations[e].range);
  return views;
}

void views_free(Views *views) {
  surface_free(&views->surface);
  for (int i = 0; i < views->slice_count; i++) slice_free(&views->slices[i].slice);
  for (int i = 0; i < views->line_count; i++) line_free(&views->lines[i].line);
  FREE(views->slices, views->lines);
}
