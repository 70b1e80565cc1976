/* Geometry, the solution, fields and formulas at points of the mesh, on the host. */
#pragma once

#include "common/formula/evaluate.h"
#include "mesh/block.h"

typedef struct Field Field;

/* What a time scheme differences: its derivative of anything is the sum of that at each level, times the
 * level's weight. The newest level comes first. */
typedef struct {
  const double *u[TIME_LEVELS]; /* [node_count]; null outside a step, when every level is the state itself */
  double times[TIME_LEVELS], weights[TIME_LEVELS];
} TimeLevels;

/* Everything that a formula can refer to. */
typedef struct {
  const Mesh *mesh;
  double time;
  const double *u, *rate; /* [node_count]: the solution and du/dt; null reads as zero */
  Field *const *fields;   /* by FieldTerm.field */
  const double *slots;    /* the results and integrals that formulas read */
  TimeLevels levels;
} State;

/* The nodal values of one of VAR_U, VAR_DUDT and VAR_LEVEL_U; null reads as zero. */
static inline const double *state_values(const State *state, Variable variable) {
  if (variable == VAR_DUDT) return state->rate;
  return variable == VAR_U || !state->levels.u[0] ? state->u : state->levels.u[variable - VAR_LEVEL_U];
}

/* For a state that owns its nodal values and slots. */
void state_free(State *state);

/* Sets those variables that are the same everywhere. */
void state_variables(const State *state, double variables[VARIABLE_COUNT]);

/* A point of a cell, which may lie on one of its sides. */
typedef struct {
  int32_t cell;
  CellType type; /* the cell's */
  int node_count;
  const int32_t *nodes; /* the cell's */
  double reference[3];
  const Shapes *shapes; /* the cell's, at this point */
  double position[3];
  double inverse[3][3]; /* [r][d]: derivative of reference coordinate r by x, y, z */
  double determinant;
  double weight;    /* the volume or area that the point stands for in its rule */
  int side;         /* that it lies on, or -1 */
  double normal[3]; /* outward, on a face */
} Sample;

/* One point of one cell. `shapes` is storage that must outlive the sample. */
void sample_cell(const Mesh *mesh, int32_t cell, const double reference[3], Shapes *shapes, Sample *sample);

/* A point on a side, seen from the cell behind that side. This is a cell of `to`, which is `mesh` or a
 * relative. */
void sample_behind(const Mesh *mesh, const Sample *sample, const Mesh *to, int32_t cell, Shapes *shapes,
                   Sample *behind);

/* The part of a point that belongs to the nodes which we own. Over the ranks it adds up to one. */
double sample_owned_share(const Mesh *mesh, const Sample *sample);

/* Turns derivatives by the reference coordinates into those by x, y, z. */
static inline void sample_transform(const Sample *sample, const double g[3], double gradient[3]) {
  for (int d = 0; d < 3; d++)
    gradient[d] = g[0] * sample->inverse[0][d] + g[1] * sample->inverse[1][d] + g[2] * sample->inverse[2][d];
}

/* The gradient of the cell's shape function i by x, y, z. */
static inline void sample_gradient(const Sample *sample, int i, double gradient[3]) {
  sample_transform(sample, sample->shapes->gradient[i], gradient);
}

/* The edge of a cube, square or line that is as large as the cell. */
static inline double sample_cell_size(const Sample *sample) {
  return pow(sample->determinant * cell_measure(sample->type), 1.0 / cell_info(sample->type)->dimension);
}

/* Nodal values, [node_count of the mesh], at the point; and their gradient. */
double sample_interpolate(const Sample *sample, const double *values);
void sample_slope(const Sample *sample, const double *values, double gradient[3]);

/* Runs a tape at the point, computing only what it uses. Safe in threads that each have their own tape. */
void sample_evaluate(const Sample *sample, const State *state, Tape *tape, double *results);

/* The same on a contact, where a value that jumps is taken as its mean over the two `sides`. */
void sample_evaluate_across(const Sample *sides, const State *state, Tape *tape, double *results);

/* The same at a point that is given by its cell and its reference coordinates there. */
void evaluate_in_cell(const State *state, int32_t cell, const double reference[3], Tape *tape,
                      double *results);

/* The stamp of all that some formulas read from a state. */
Stamp state_stamp(const State *state, const Formula *const *formulas, int count);
