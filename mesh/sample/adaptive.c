/* Globally adaptive cubature: the piece with the largest estimated error is cut in two, again and again
 * (Genz and Malik 1980). No set of points can show that nothing lies between them, so each piece is also
 * bounded by interval arithmetic, and one whose bounds reach far beyond its samples counts as that much in
 * error.
 *
 * Every reference element is taken as a collapsed unit square or cube, so that all pieces are boxes. */
#include "mesh/sample/adaptive.h"

#include "mesh/frame.h"

#include <string.h>

Integrand integrand_create(const Formula *formula) {
  Integrand integrand = {.bounder = bounder_create(formula)};
  const int count = 1 + integrand.bounder.input_count;
  SCRATCH const Formula **formulas = NEW(const Formula *, count);
  for (int i = 0; i < count; i++) formulas[i] = i ? integrand.bounder.inputs[i - 1] : formula;
  integrand.tape = tape_create(formulas, count);
  integrand.values = NEW(double, count);
  return integrand;
}

void integrand_free(Integrand *integrand) {
  tape_destroy(&integrand->tape);
  bounder_free(&integrand->bounder);
  free(TAKE(integrand->values));
}

/* The formula's bounds in a box. Inputs other than position keep the values that the tape last gave them. */
static Bounds bounds_in(Integrand *integrand, const Box *box) {
  Bounder *bounder = &integrand->bounder;
  for (int i = 0; i < bounder->input_count; i++) {
    const Formula *input = bounder->inputs[i];
    const int axis = input->uses == USES_POSITION ? (int)input->variable - VAR_X : -1;
    bounder->input_bounds[i] =
        axis < 0 ? bounds_of(integrand->values[1 + i]) : (Bounds){box->lower[axis], box->upper[axis]};
  }
  return bounder_run(bounder);
}

Bounds integrand_bounds(Integrand *integrand, const Sample *inside, const State *state, const Box *box) {
  sample_evaluate(inside, state, integrand->tape, integrand->values);
  return bounds_in(integrand, box);
}

typedef struct {
  Integrand *integrand;
  const Point *centre;
  const CellInfo *info; /* of the cell or face itself */
  Frame frame;
} Member;

typedef struct {
  Box unit;             /* within the unit cube */
  double corners[8][3]; /* where its corners are; bit d of the index is set at the upper end of axis d */
  FineIntegral integral;
  double error;
} Piece;

/* Maps the unit cube onto a reference element, and returns the Jacobian of that. */
static double collapse(const CellInfo *info, const double s[3], double reference[3]) {
  const double wide[3] = {2 * s[0] - 1, 2 * s[1] - 1, 2 * s[2] - 1}, b = 1 - s[1], c = 1 - s[2];
  const double images[][4] = {[CELL_LEFT_END] = {0, 0, 0, 1},
                              [CELL_RIGHT_END] = {0, 0, 0, 1},
                              [CELL_LINE2] = {wide[0], 0, 0, 2},
                              [CELL_TRIANGLE3] = {s[0] * b, s[1], 0, b},
                              [CELL_QUADRANGLE4] = {wide[0], wide[1], 0, 4},
                              [CELL_TETRAHEDRON4] = {s[0] * b * c, s[1] * c, s[2], b * c * c},
                              [CELL_PYRAMID5] = {wide[0] * c, wide[1] * c, s[2], 4 * c * c},
                              [CELL_PRISM6] = {s[0] * b, s[1], wide[2], 2 * b},
                              [CELL_HEXAHEDRON8] = {wide[0], wide[1], wide[2], 8}};
  memcpy(reference, images[info->linear], sizeof(double[3]));
  return images[info->linear][3];
}

/* A point of a piece: from the piece's centre towards one of its corners, by a share of the way. Its weight
 * is the piece's measure, were the Jacobian everywhere as it is there. */
static void place_sample(const Member *member, const Box *unit, int corner, double share, Shapes *shapes,
                         Sample *sample) {
  const Mesh *mesh = member->centre->over.state->mesh;
  double s[3], reference[3], weight = 1;
  for (int d = 0; d < 3; d++) {
    const double length = unit->upper[d] - unit->lower[d];
    s[d] = unit->lower[d] + length * (1 + (corner >> d & 1 ? share : -share)) / 2;
    weight *= length;
  }
  weight *= collapse(member->info, s, reference);
  const Sample *centre = member->centre->sample;
  if (member->info->dimension == mesh->facts.dimension) {
    sample_cell(mesh, centre->cell, reference, shapes, sample);
    sample->weight = weight * sample->determinant * mesh_girth(mesh, sample->position[0]);
    return;
  }
  double area[3], in_cell[3];
  cell_shapes(member->centre->over.block->type, reference, shapes);
  const Mapping map = frame_map(&member->frame, shapes);
  vec3_cross(map.tangents[0], map.tangents[1], area);
  cell_side_point(centre->type, mesh->faces[member->centre->member].side, reference, in_cell);
  sample_cell(mesh, centre->cell, in_cell, shapes, sample);
  sample->weight = weight * vec3_length(area) * mesh_girth(mesh, sample->position[0]);
  for (int d = 0; d < 3; d++) sample->normal[d] = area[d] / vec3_length(area);
}

static Box box_of_corners(const double corners[8][3], int count) {
  Box box = EMPTY_BOX;
  for (int i = 0; i < count; i++) box_include(&box, corners[i]);
  return box;
}

/* Gauss's two-point rule gives the integral. It is checked against a rule of the same degree on the corners
 * and the centre. The corners are taken just inside, so that a jump along a side of the piece goes unseen. */
static Piece measure_piece(const Member *member, Box unit) {
  const int count = 1 << member->info->dimension;
  Piece piece = {.unit = unit};
  Bounds seen = EMPTY_BOUNDS;
  double check = 0, measure = 0;
  for (int k = 0; k <= 2 * count; k++) {
    const bool is_corner = k < count, is_centre = k == 2 * count;
    Shapes shapes;
    Sample sample;
    place_sample(member, &unit, k % count,
                 is_corner   ? 1 - 1e-6
                 : is_centre ? 0
                             : 1 / sqrt(3),
                 &shapes, &sample);
    sample_evaluate(&sample, member->centre->over.state, member->integrand->tape, member->integrand->values);
    const double value = isfinite(member->integrand->values[0]) ? member->integrand->values[0] : 0;
    seen = bounds_join(seen, bounds_of(value));
    if (is_corner) memcpy(piece.corners[k], sample.position, sizeof sample.position);
    if (is_corner || is_centre) {
      check += sample.weight * value * (is_centre ? 2 : 1.0 / count) / 3;
      continue;
    }
    measure += sample.weight / count;
    piece.integral.value += sample.weight / count * value;
    piece.integral.magnitude += sample.weight / count * fabs(value);
  }
  const Box box = box_of_corners(piece.corners, count);
  const Bounds bounds = bounds_in(member->integrand, &box);
  const double spread = seen.upper - seen.lower,
               width = isfinite(bounds.upper - bounds.lower) ? bounds.upper - bounds.lower : spread;
  piece.integral.variation = measure * width;
  piece.error = fabs(piece.integral.value - check) + measure * fmax(width - 8 * spread, 0);
  return piece;
}

/* The axis whose halves have the narrowest bounds; of those that do about equally well, the longest. */
static int axis_to_cut(const Member *member, const Piece *piece) {
  const int dimension = member->info->dimension, count = 1 << dimension;
  double widths[3] = {0}, lengths[3] = {0}, least = INFINITY;
  for (int axis = 0; axis < dimension; axis++) {
    for (int half = 0; half < 2; half++) {
      double corners[8][3];
      for (int i = 0; i < count; i++) {
        double edge[3];
        vec3_subtract(piece->corners[i ^ 1 << axis], piece->corners[i], edge);
        for (int d = 0; d < 3; d++)
          corners[i][d] = piece->corners[i][d] + ((i >> axis & 1) != half) * edge[d] / 2;
        lengths[axis] += vec3_length(edge);
      }
      const Box box = box_of_corners(corners, count);
      const Bounds bounds = bounds_in(member->integrand, &box);
      widths[axis] += bounds.upper - bounds.lower;
    }
    least = fmin(least, widths[axis]);
  }
  int best = -1;
  for (int axis = 0; axis < dimension; axis++)
    if (!(widths[axis] > 1.2 * least) && (best < 0 || lengths[axis] > lengths[best])) best = axis;
  return best;
}

FineIntegral integrate_adaptively(Integrand *integrand, const Point *centre, int most_cuts) {
  Member member = {integrand, centre, .info = cell_info(centre->over.block->type)};
  int32_t buffer[MAX_FACE_NODES];
  const Mesh *mesh = centre->over.state->mesh;
  frame_set(&member.frame, mesh, block_nodes(mesh, centre->over.block, centre->k, buffer),
            centre->over.block->type);
  SCRATCH Piece *pieces = NULL;
  int count = 0;
  *APPEND(pieces, count) = measure_piece(&member, (Box){{0, 0, 0}, {1, 1, 1}});
  for (;;) {
    FineIntegral sum = {0};
    double error = 0;
    int worst = 0;
    for (int p = 0; p < count; p++) {
      sum.value += pieces[p].integral.value;
      sum.magnitude += pieces[p].integral.magnitude;
      sum.variation += pieces[p].integral.variation;
      error += pieces[p].error;
      if (pieces[p].error > pieces[worst].error) worst = p;
    }
    if (error <= 3e-3 * sum.magnitude || count > most_cuts || member.info->dimension == 0) return sum;
    const int axis = axis_to_cut(&member, &pieces[worst]);
    Box first = pieces[worst].unit, second = first;
    first.upper[axis] = second.lower[axis] = (first.lower[axis] + first.upper[axis]) / 2;
    pieces[worst] = measure_piece(&member, first);
    *APPEND(pieces, count) = measure_piece(&member, second);
  }
}
