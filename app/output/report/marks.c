#include "app/output/report/marks.h"

#include "common/memory.h"
#include "common/vec3.h"

static const double NEAR = 0.01; /* of the mesh's size */

/* A point or a segment in space. */
typedef struct {
  const char *name;
  bool is_probe;
  const double *start, *end;
} Landmark;

/* Writes the point sources and then the probes, and returns how many they are. */
static int list_landmarks(const Problem *problem, int equation, Landmark list[MOST_MARKS]) {
  const Equation *own = &problem->equations[equation];
  int count = 0;
  for (int i = 0; i < own->point_source_count && count < MOST_MARKS; i++) {
    const PointSource *source = &own->point_sources[i];
    list[count++] = (Landmark){source->name, false, source->start, source->end};
  }
  for (int i = 0; i < problem->result_count && count < MOST_MARKS; i++) {
    const Result *result = &problem->results[i];
    if (result->kind == RESULT_PROBE && result->equation == equation)
      list[count++] = (Landmark){result->name, true, result->point, result->point};
  }
  return count;
}

/* Adds the landmark if it falls within the camera's raster. */
static void add_mark(Marks *marks, const Camera *camera, const Landmark *landmark, bool is_hidden) {
  const Vertex a = camera_project(camera, landmark->start), b = camera_project(camera, landmark->end);
  const Mark mark = {landmark->name,
                     landmark->is_probe,
                     is_hidden,
                     {a.x / camera->width, a.y / camera->height},
                     {b.x / camera->width, b.y / camera->height}};
  if (fmax(fabs(mark.from[0] + mark.to[0] - 1), fabs(mark.from[1] + mark.to[1] - 1)) <= 1 + NEAR)
    marks->marks[marks->count++] = mark;
}

/* Whether it comes near the plane where one coordinate equals `level`. */
static bool reaches(const Landmark *landmark, const MeshFacts *box, int axis, double level) {
  const double near = NEAR * (box->upper[axis] - box->lower[axis]), a = landmark->start[axis],
               b = landmark->end[axis];
  return axis >= box->dimension || (level > fmin(a, b) - near && level < fmax(a, b) + near);
}

Marks marks_on_slice(const Snapshot *snapshot, int equation, const Slice *slice) {
  const MeshFacts *box = &snapshot_state(snapshot, equation).mesh->facts;
  Landmark list[MOST_MARKS];
  Marks marks = {0};
  for (int i = 0, count = list_landmarks(snapshot->problem, equation, list); i < count; i++)
    add_mark(&marks, &slice->camera, &list[i], !reaches(&list[i], box, slice->axis, slice->level));
  return marks;
}

Marks marks_on_body(const Snapshot *snapshot, int equation, const Body *body) {
  Landmark list[MOST_MARKS];
  Marks marks = {0};
  for (int i = 0, count = list_landmarks(snapshot->problem, equation, list); i < count; i++)
    add_mark(&marks, &body->camera, &list[i],
             !body_shows(body, list[i].start) && !body_shows(body, list[i].end));
  return marks;
}

Marks marks_on_line(const Snapshot *snapshot, int equation, const Line *line, int column) {
  const MeshFacts *box = &snapshot_state(snapshot, equation).mesh->facts;
  const double *first = line->rows[0], *last = line->rows[line->count - 1];
  double span[3], offset[3];
  vec3_subtract(last + LINE_X, first + LINE_X, span);
  Landmark list[MOST_MARKS];
  Marks marks = {0};
  for (int i = 0, count = list_landmarks(snapshot->problem, equation, list); i < count; i++) {
    vec3_subtract(list[i].start, first + LINE_X, offset);
    const double share = vec3_dot(offset, span) / vec3_dot(span, span);
    bool is_passed = share >= 0 && share <= 1;
    for (int d = 0; d < 3; d++) is_passed &= reaches(&list[i], box, d, first[LINE_X + d] + share * span[d]);
    const double x = first[column] + share * (last[column] - first[column]);
    if (is_passed)
      marks.marks[marks.count++] = (Mark){list[i].name, list[i].is_probe, .from = {x}, .to = {x}};
  }
  return marks;
}
