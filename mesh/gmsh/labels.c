/* The names of a CAD part's shapes, and their groups. */
#include "common/vec3.h"
#include "mesh/gmsh/cad.h"

#include <string.h>

static void add_label(CadShape *shape, const char *label) {
  if (name_index(label, (const char *const *)shape->labels.names, shape->labels.count) < 0)
    name_list_add(&shape->labels, "%s", label);
}

/* In the file's unit. */
static StepShape corners_of(const CadShape *shape, double unit) {
  SCRATCH int *pairs = NULL;
  size_t length = 0;
  GMSH(gmshModelGetBoundary, (int[]){shape->dimension, shape->tag}, 2, &pairs, &length, false, false, true);
  const StepShape found = {shape->dimension, NULL, length / 2, allocate(length / 2, sizeof(double[3]))};
  for (size_t c = 0; c < found.corner_count; c++) {
    SCRATCH double *x = NULL;
    GMSH(gmshModelGetValue, 0, pairs[2 * c + 1], NULL, 0, &x, &length);
    for (int d = 0; d < 3; d++) found.corners[c][d] = x[d] / unit;
  }
  return found;
}

/* OpenCASCADE may add corners, where it cuts a closed face open. */
static bool has_corners(const StepShape *whole, const StepShape *wanted, double tolerance) {
  bool has_all = whole->dimension == wanted->dimension && wanted->corner_count > 0;
  for (size_t w = 0; has_all && w < wanted->corner_count; w++) {
    has_all = false;
    for (size_t c = 0; !has_all && c < whole->corner_count; c++)
      has_all = distance_between(whole->corners[c], wanted->corners[w]) < tolerance;
  }
  return has_all;
}

/* Each shape of the file takes the free one of Gmsh's that has its corners and the fewest others. Both lists
 * are in the file's order, which tells two halves of a cylinder apart. If a solid finds none, an assembly has
 * moved the parts, and their corners prove nothing. */
static void match_corners(CadShapes *shapes, const Step *step, double unit, double extent) {
  SCOPED(step_free) Step found = {.shape_count = shapes->count, .shapes = NEW(StepShape, shapes->count)};
  for (size_t s = 0; s < shapes->count; s++) found.shapes[s] = corners_of(&shapes->list[s], unit);
  SCRATCH const char **names = NEW(const char *, shapes->count);
  for (const StepShape *wanted = step->shapes; wanted < step->shapes + step->shape_count; wanted++) {
    StepShape *best = NULL;
    for (StepShape *own = found.shapes; own < found.shapes + found.shape_count; own++)
      if ((!best || own->corner_count < best->corner_count) && has_corners(own, wanted, 1e-5 * extent / unit))
        best = own;
    if (!best && wanted->dimension == 3 && wanted->corner_count > 0) return;
    if (best) best->dimension = -1, names[best - found.shapes] = wanted->name;
  }
  for (size_t s = 0; s < shapes->count; s++)
    if (names[s]) add_label(&shapes->list[s], names[s]);
}

/* Gmsh's name is a path through the assembly, which ends in the name of the part. */
void find_labels(CadShapes *shapes, const Step *step, double unit, double extent) {
  for (CadShape *shape = shapes->list; shape < shapes->list + shapes->count; shape++) {
    SCRATCH char *path = NULL;
    GMSH(gmshModelGetEntityName, shape->dimension, shape->tag, &path);
    SCOPED(name_list_free) NameList parts = name_list_split(path, "/");
    while (parts.count > 0 && !is_label(parts.names[parts.count - 1])) free(parts.names[--parts.count]);
    if (parts.count > 0) add_label(shape, parts.names[parts.count - 1]);
  }
  bool has_names = false;
  for (size_t s = 0; s < step->shape_count; s++) has_names |= step->shapes[s].name != NULL;
  if (has_names) match_corners(shapes, step, unit, extent);
}

/* The pieces of all shapes that have a label; `count` says how many shapes that are. */
static Tags pieces_with(const CadShapes *shapes, int dimension, const char *label, int *count) {
  Tags pieces = {0};
  *count = 0;
  for (const CadShape *shape = shapes->list; shape < shapes->list + shapes->count; shape++) {
    if (shape->dimension != dimension ||
        name_index(label, (const char *const *)shape->labels.names, shape->labels.count) < 0)
      continue;
    ++*count;
    for (size_t p = 0; p < shape->pieces.count; p++)
      *APPEND(pieces.list, pieces.count) = shape->pieces.list[p];
  }
  return pieces;
}

/* A label that one shape has alone names that shape's own group. */
void add_labelled_groups(const CadShapes *shapes, int dimension) {
  SCOPED(name_list_free) NameList further = {0};
  int number = 0, count = 0;
  for (const CadShape *shape = shapes->list; shape < shapes->list + shapes->count; shape++) {
    if (shape->dimension != dimension || shape->pieces.count == 0) continue;
    const char *name = NULL;
    for (int l = 0; l < shape->labels.count; l++) {
      const char *label = shape->labels.names[l];
      if (name_index(label, (const char *const *)further.names, further.count) >= 0) continue;
      free(pieces_with(shapes, dimension, label, &count).list);
      if (count == 1 && !name)
        name = label;
      else
        name_list_add(&further, "%s", label);
    }
    add_group(dimension, shape->pieces, ++number, name);
  }
  for (int l = 0; l < further.count; l++) {
    SCOPED(tags_free) Tags pieces = pieces_with(shapes, dimension, further.names[l], &count);
    add_group(dimension, pieces, ++number, further.names[l]);
  }
}
