#include "app/output/report/views.h"

#include "app/output/report/focus.h"
#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/lineage.h"

#include <string.h>

enum { SOLID_SLICE_SIZE = 400, PLANE_SIZE = 520, FRAME_SIZE = 280, LINE_POINTS = 401 };
enum { MOST_OF_A_KIND = 12 }; /* of requested slices, of requested lines, and of unknowns with chosen views */

static const double NEGLIGIBLE = 0.01; /* of the largest variation along any axis */
static const double IN_SIGHT = 0.9;    /* of the range of u: a body that shows less is cut open */

/* The unknown that is being drawn. */
typedef struct {
  const Snapshot *snapshot;
  const FrameStore *store;
  const Communicator *comm;
  int equation;
  State state;
  Range range;
  UnknownViews *views;
} Scene;

/* The contours for pictures of the unknown itself, not of a formula. `size` is as in colour_scale. */
static Contours choose_contours(const Scene *scene, const Raster *const *rasters, int count, Range range,
                                double size) {
  const Equation *equation = &scene->snapshot->problem->equations[scene->equation];
  bool has_source = equation->point_source_count > 0;
  for (int i = 0; i < equation->material_count; i++)
    has_source |= equation->materials[i].source.formula != NULL;
  const bool has_flow = media_have_velocity(scene->snapshot->system->unknowns[scene->equation].media);
  return contours_choose(rasters, count, range, size, has_source && has_flow);
}

/* A slice of `value`, or of the unknown and its flow if that is null. The flux of a uniform unknown is only
 * noise, and is left out. */
static Slice draw_slice(const Scene *scene, int axis, double level, const Formula *value) {
  const Media *media = scene->snapshot->system->unknowns[scene->equation].media;
  const MeshFacts *box = &scene->state.mesh->facts;
  /* A long slice takes more of the page's width, and so gets more pixels along it. */
  const int a = (axis + 1) % 3, b = (axis + 2) % 3;
  const double aspect = (box->upper[a] - box->lower[a]) / (box->upper[b] - box->lower[b]);
  const double length = sqrt(fmin(fmax(aspect, 1 / aspect), 2));
  const int size = (int)(length * (box->dimension == 3 ? SOLID_SLICE_SIZE : PLANE_SIZE));
  Slice slice =
      slice_draw(&scene->state, (SlicePlan){axis, level, size, value, value ? NULL : media}, scene->comm);
  if (!slice.flow_is_velocity && range_is_noise(slice.range, range_size(scene->range))) {
    raster_free(&slice.flow);
    slice.flow = (Raster){0};
  }
  return slice;
}

/* Moves the slice into the views, unless it is empty. */
static void add_slice(const Scene *scene, const Output *output, Slice *slice, Contours contours) {
  if (slice_is_empty(slice)) return;
  UnknownViews *views = scene->views;
  const Subject subject = subject_of(scene->snapshot->problem, scene->equation, output);
  *APPEND(views->slices, views->slice_count) = (SliceView){subject, *slice, contours};
  *slice = (Slice){0};
}

static void add_requested_slice(const Scene *scene, const Output *output) {
  SCOPED(slice_free) Slice slice = draw_slice(scene, output->axis, output->level, output->shown.value);
  const Raster *raster = &slice.raster;
  add_slice(scene, output, &slice,
            output->shown.value ? contours_choose(&raster, 1, slice.range, range_size(slice.range), false)
                                : choose_contours(scene, &raster, 1, slice.range, range_size(scene->range)));
}

static bool has_frames(const Scene *scene) {
  return scene->store->count > 1 && scene->store->frames->u[scene->equation];
}

static State frame_state(const Scene *scene, int frame) {
  const KeptFrame *kept = &scene->store->frames[frame];
  return (State){scene->state.mesh, kept->time, .u = kept->u[scene->equation]};
}

/* Moves the nearest of a line's even points to `point`, which lies on it. */
static void include_point(const Scene *scene, const State *state, const double point[3], Line *line) {
  Output there = {.points = 1};
  memcpy(there.start, point, sizeof there.start), memcpy(there.end, point, sizeof there.end);
  SCOPED(line_free) Line one = line_sample(&there, state, scene->comm);
  one.rows[0][LINE_S] = distance_between(&line->rows[0][LINE_X], point);
  const long nearest = lround(one.rows[0][LINE_S] / line->rows[1][LINE_S]);
  if (!one.outside && nearest > 0 && nearest < line->count - 1)
    memcpy(line->rows[nearest], one.rows[0], sizeof *one.rows);
}

/* `peak` is null, or a point that the samples must not pass over. */
static void add_line(const Scene *scene, const Output *output, const double *peak) {
  const bool over_time = has_frames(scene) && scene->state.mesh->facts.dimension == 1 && !output->shown.value;
  LineView view = {subject_of(scene->snapshot->problem, scene->equation, output),
                   .count = over_time ? scene->store->count : 1};
  for (int k = 0; k < view.count; k++) {
    const State state = over_time ? frame_state(scene, k) : scene->state;
    view.times[k] = state.time, view.lines[k] = line_sample(output, &state, scene->comm);
    if (peak) include_point(scene, &state, peak, &view.lines[k]);
  }
  if (view.lines->outside < view.lines->count)
    *APPEND(scene->views->lines, scene->views->line_count) = view;
  else
    for (int k = 0; k < view.count; k++) line_free(&view.lines[k]);
}

static void add_chosen_line(const Scene *scene, const Focus *focus, int axis) {
  double peak[3];
  const MeshFacts *box = &scene->state.mesh->facts;
  Output line = {.points = LINE_POINTS};
  for (int d = 0; d < 3; d++) {
    line.start[d] = d == axis ? box->lower[d] : focus->point[d];
    line.end[d] = d == axis ? box->upper[d] : focus->point[d];
    peak[d] = d == axis ? focus->peak[d] : focus->point[d];
  }
  add_line(scene, &line, peak);

  /* If the pictures have a logarithmic scale, so does the line, and it leaves out what is below their lowest
   * contour. */
  const UnknownViews *views = scene->views;
  if (views->line_count == 0 || !views->contours.scale.logarithmic) return;
  const Line *sampled = views->lines->lines;
  views->lines->is_logarithmic = true;
  for (int i = 0; i < sampled->count; i++)
    if (sampled->rows[i][LINE_U] < views->contours.levels[0]) sampled->rows[i][LINE_U] = NAN;
}

/* How much of the run a plane shows: the sum of its ranges at the kept times. */
static double shown_by_plane(const Scene *scene, int axis, double level) {
  enum { FEW_PIXELS = 16 };
  double sum = 0;
  for (int k = 0; k < scene->store->count; k++) {
    const State state = frame_state(scene, k);
    SCOPED(slice_free) Slice slice = slice_create(&state, axis, level, FEW_PIXELS, scene->comm);
    sum += fmax(slice.range.highest - slice.range.lowest, 0);
  }
  return sum;
}

/* The last state's main plane may miss what came before. So it gives way to one through the focus of the last
 * or of an earlier frame, if that shows a fifth more. */
static void choose_film_plane(const Scene *scene, const Focus *last, int *axis, double *level) {
  const State state = frame_state(scene, (scene->store->count - 1) / 2);
  Range range = {INFINITY, -INFINITY};
  for (int32_t node = 0; node < state.mesh->owned_node_count; node++)
    range = range_union(range, (Range){state.u[node], state.u[node]});
  comm_minimum(scene->comm, &range.lowest, 1), comm_maximum(scene->comm, &range.highest, 1);
  const Focus foci[] = {*last, focus_find(&state, range, scene->comm)};
  double best = shown_by_plane(scene, *axis, *level);
  for (int i = 0; i < 6; i++) {
    const double shown = shown_by_plane(scene, i % 3, foci[i / 3].point[i % 3]);
    if (shown > 1.2 * best) best = shown, *axis = i % 3, *level = foci[i / 3].point[i % 3];
  }
}

/* Draws one plane at each kept time. A uniform initial state shows nothing, and is left out. */
static void add_film(const Scene *scene, const Focus *focus, int axis) {
  double level = focus->point[axis];
  if (scene->state.mesh->facts.dimension == 3) choose_film_plane(scene, focus, &axis, &level);
  Film *film = &scene->views->film;
  const Raster *rasters[MOST_FRAMES];
  Range range = {INFINITY, -INFINITY};
  for (int k = 0; k < scene->store->count; k++) {
    const State state = frame_state(scene, k);
    Slice *slice = &film->slices[film->count];
    *slice = slice_create(&state, axis, level, FRAME_SIZE, scene->comm);
    if (slice_is_empty(slice) || (k == 0 && range_is_noise(slice->range, range_size(slice->range)))) {
      slice_free(slice);
      continue;
    }
    range = (Range){fmin(range.lowest, slice->range.lowest), fmax(range.highest, slice->range.highest)};
    film->times[film->count] = state.time;
    rasters[film->count++] = &slice->raster;
  }
  film->contours = choose_contours(scene, rasters, film->count, range, range_size(range));
}

/* Draws the solid from outside. If that hides the peak and much of the range, it is drawn again cut open:
 * across each axis on which the peak is inside, or across all if there is none. An axis along which nothing
 * varies is never cut. */
static void add_body(const Scene *scene, const Focus *focus, const Slice slices[3], const bool varies[3]) {
  Body *body = &scene->views->body;
  const Slice *cuts[3] = {NULL};
  *body = body_draw(&scene->state, cuts, scene->comm);
  const Range seen = body_range(body), all = scene->range;
  if (body_shows(body, focus->peak) || seen.highest - seen.lowest >= IN_SIGHT * (all.highest - all.lowest) ||
      range_is_noise(all, range_size(all)))
    return;
  bool any_inside = false;
  for (int d = 0; d < 3; d++) any_inside |= varies[d] && focus->is_inside[d];
  for (int d = 0; d < 3; d++)
    if (varies[d] && (focus->is_inside[d] || !any_inside)) cuts[d] = &slices[d];
  body_free(body);
  *body = body_draw(&scene->state, cuts, scene->comm);
}

/* Measures how much the values vary along each of a slice's two axes, as the widest range within one row or
 * one column. `variations` is by axis, and keeps the largest so far. */
static void measure_variations(const Slice *slice, double variations[3]) {
  enum { STRIDE = 3 };
  const Raster *raster = &slice->raster;
  for (int in_rows = 0; in_rows < 2; in_rows++)
    for (int line = 0; line < (in_rows ? raster->height : raster->width); line += STRIDE) {
      double lowest = INFINITY, highest = -INFINITY, *most = &variations[in_rows ? slice->across : slice->up];
      for (int i = 0; i < (in_rows ? raster->width : raster->height); i++) {
        const double value = in_rows ? *raster_pixel(raster, i, line) : *raster_pixel(raster, line, i);
        if (value != RASTER_EMPTY) lowest = SMALLER(lowest, value);
        highest = LARGER(highest, value);
      }
      *most = LARGER(*most, highest - lowest);
    }
}

/* Adds the views that nobody asked for: the body, the frames, and also slices and a line if the problem has
 * none of its own. All pass through the focus.
 *
 * The main plane lies across an axis along which nothing varies, since one slice then shows everything. If
 * there is no such axis, it lies across the shortest. */
static void add_chosen_views(const Scene *scene) {
  UnknownViews *views = scene->views;
  const MeshFacts *box = &scene->state.mesh->facts;
  const Focus focus = focus_find(&scene->state, scene->range, scene->comm);
  if (box->dimension == 1) {
    if (views->line_count == 0) add_chosen_line(scene, &focus, 0);
    return;
  }

  Slice slices[3] = {0};
  double variations[3] = {0};
  for (int d = box->dimension == 3 ? 0 : 2; d < 3; d++) {
    slices[d] = draw_slice(scene, d, focus.point[d], NULL);
    measure_variations(&slices[d], variations);
  }
  int most_varied = 0, main_axis = 2;
  for (int d = 1; d < 3; d++)
    if (variations[d] > (1 + NEGLIGIBLE) * variations[most_varied]) most_varied = d;
  bool varies[3];
  for (int d = 0; d < 3; d++) varies[d] = variations[d] > NEGLIGIBLE * variations[most_varied];
  for (int d = 1; d >= 0 && varies[main_axis]; d--)
    if (!varies[d] ||
        box->upper[d] - box->lower[d] < (1 - NEGLIGIBLE) * (box->upper[main_axis] - box->lower[main_axis]))
      main_axis = d;

  if (box->dimension == 3) add_body(scene, &focus, slices, varies);
  if (has_frames(scene)) add_film(scene, &focus, main_axis);

  const Raster *rasters[] = {&slices[0].raster, &slices[1].raster, &slices[2].raster, &views->body.raster};
  views->contours =
      choose_contours(scene, rasters, COUNT_OF(rasters), scene->range, range_size(scene->range));
  if (views->line_count == 0) add_chosen_line(scene, &focus, most_varied);
  const bool needs_slices = views->slice_count == 0,
             needs_all = varies[main_axis] && 3 * scene->snapshot->system->count <= MOST_OF_A_KIND;
  for (int d = 2; d >= 0; d--) {
    if (needs_slices && (needs_all || d == main_axis)) add_slice(scene, NULL, &slices[d], views->contours);
    slice_free(&slices[d]);
  }
}

Views views_create(const Snapshot *snapshot, const Outcome *outcome, const FrameStore *store,
                   const Communicator *comm) {
  const Problem *problem = snapshot->problem;
  Views views = {surface_create(mesh_root(snapshot->mesh), comm), problem->equation_count,
                 NEW(UnknownViews, problem->equation_count)};
  for (int e = 0, slices = 0, lines = 0; e < views.count; e++) {
    const Scene scene = {
        snapshot,          store, comm, e, snapshot_state(snapshot, e), outcome->equations[e].range,
        &views.unknowns[e]};
    for (const Output *output = problem->outputs; output != problem->outputs + problem->output_count;
         output++) {
      if (!output_shows(output, e)) continue;
      if (output->kind == OUTPUT_SLICE && slices++ < MOST_OF_A_KIND) add_requested_slice(&scene, output);
      if (output->kind == OUTPUT_LINE && lines++ < MOST_OF_A_KIND) add_line(&scene, output, NULL);
    }
    if (e < MOST_OF_A_KIND) add_chosen_views(&scene);
  }
  return views;
}

void views_free(Views *views) {
  surface_free(&views->surface);
  for (UnknownViews *one = views->unknowns; one != views->unknowns + views->count; one++) {
    body_free(&one->body);
    for (int k = 0; k < one->film.count; k++) slice_free(&one->film.slices[k]);
    for (int i = 0; i < one->slice_count; i++) slice_free(&one->slices[i].slice);
    for (int i = 0; i < one->line_count; i++)
      for (int k = 0; k < one->lines[i].count; k++) line_free(&one->lines[i].lines[k]);
    FREE(one->slices, one->lines);
  }
  free(TAKE(views->unknowns));
}
