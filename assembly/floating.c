/* The rows and the columns of the matrix K each add up to zero. With w_i the integral of shape function i,
 * what is solved in place of  K u = b  is (Bochev and Lehoucq 2005, "On the finite element solution of the
 * pure Neumann problem")
 *
 *     K u + k e (u_p - level) = b - w sum(b) / sum(w).
 *
 * The last term spreads what quadrature leaves of the balance evenly over the volume. Adding up all rows then
 * shows that u_p = level, so the spring k at the one row p carries nothing. It only makes the matrix regular,
 * which every linear solver can use. */
#include "assembly/floating.h"

#include "common/numbers.h"
#include "common/vec3.h"
#include "mesh/sample/integrals.h"
#include "physics/fluid.h"

#include <string.h>

/* ---- Whether the loads balance ---- */

/* Sums over all loads. */
enum {
  NET,
  GROSS,  /* of their magnitudes */
  DOUBT,  /* the error that quadrature may make in NET */
  SHAPED, /* the magnitudes that go with the area or volume of the mesh, as a total does not */
  SUM_COUNT
};

static double our_amount(const Point *point) {
  return sample_owned_share(point->over.state->mesh, point->sample) * point->sample->weight *
         point->values[0];
}

/* In each cell or face, the distance between the solver's rule and a higher one bounds the error of the
 * higher one. A total is given as it arrives, by the solver's rule. */
static void add_load(const Block *block, const State *state, const Formula *load, bool is_total,
                     double sums[SUM_COUNT]) {
  if (!load) return;
  SCRATCH double *differences = NEW(double, block->count);
  EACH_POINT (point, block, state, is_total ? RULE_SOLVE : RULE_ACCURATE, &load, 1) {
    const double amount = our_amount(&point);
    sums[NET] += amount, sums[GROSS] += fabs(amount), sums[SHAPED] += is_total ? 0 : fabs(amount);
    differences[point.k] += amount;
  }
  if (is_total) return;
  EACH_POINT (point, block, state, RULE_SOLVE, &load, 1) differences[point.k] -= our_amount(&point);
  for (int32_t k = 0; k < block->count; k++) sums[DOUBT] += fabs(differences[k]);
}

static void add_up_loads(const Model *model, const State *state, double sums[SUM_COUNT]) {
  for (int r = 0; r < model->conditions.robin_count; r++) {
    const RobinTerm *term = &model->conditions.robin[r];
    add_load(&term->block, state, term->supply, term->condition->sharing.is_total, sums);
  }
  const BlockList *cells = &model->media->blocks;
  for (const Block *block = cells->blocks; block != cells->blocks + cells->count; block++) {
    const Medium *medium = &model->media->media[block->medium];
    add_load(block, state, medium->source, medium->given.sharing.is_total, sums);
    add_load(block, state, medium->loads[FORM_VALUE], false, sums);
  }
  for (int p = 0; p < model->sources.point_count; p++) {
    const PointWeights *point = &model->sources.points[p];
    const double rate = point->ours && !point->is_well ? point_rate(&model->sources, point, state).rate : 0;
    sums[NET] += rate, sums[GROSS] += fabs(rate);
  }
  comm_sum(model->comm, sums, SUM_COUNT);
}

/* Where outer faces meet. */
typedef struct {
  int count;
  double normals[8][3]; /* of the first faces */
  double angle;         /* the largest between two of them, unless that is an edge of the body */
} Vertex;

static void add_normal(Vertex *vertex, const double normal[3]) {
  const double angle_of_edge = 0.55;
  for (int k = 0; k < vertex->count; k++) {
    const double angle = acos(fmin(vec3_dot(vertex->normals[k], normal), 1));
    if (angle < angle_of_edge) vertex->angle = fmax(vertex->angle, angle);
  }
  if (vertex->count < COUNT_OF(vertex->normals))
    memcpy(vertex->normals[vertex->count++], normal, sizeof(double[3]));
}

/* The share by which the mesh may miss the area and volume of a curved body. Flat faces that meet at an angle
 * a miss a^2 / 6 of a disc, and curved ones of order 2 under a^4 / 900. */
static double faceting_error(const Model *model) {
  const Mesh *mesh = model->mesh;
  SCRATCH int32_t *places = NEW(int32_t, mesh->owned_node_count); /* in `vertices`, plus one */
  SCRATCH Vertex *vertices = NULL;
  int32_t count = 0;
  SCOPED(blocks_free) BlockList faces = blocks_create(mesh, true, NULL, NULL);
  for (int b = 0; b < faces.count; b++)
    EACH_POINT (centre, &faces.blocks[b], &model->start, RULE_CENTRE) {
      if (!face_is_outer(&mesh->faces[centre.member])) continue;
      int32_t nodes[MAX_FACE_NODES];
      for (int i = mesh_face_nodes(mesh, centre.member, nodes) - 1; i >= 0; i--) {
        if (nodes[i] >= mesh->owned_node_count) continue;
        if (!places[nodes[i]]) APPEND(vertices, count), places[nodes[i]] = count;
        add_normal(&vertices[places[nodes[i]] - 1], centre.sample->normal);
      }
    }
  double sums[2] = {0};
  for (int32_t k = 0; k < count; k++)
    if (vertices[k].angle > 1e-4) sums[0] += vertices[k].angle * vertices[k].angle, sums[1]++;
  comm_sum(model->comm, sums, 2);
  const double square = sums[0] / fmax(sums[1], 1);
  return mesh->facts.order == 1 ? square / 6 : square * square / 900;
}

Status floating_check(const Model *model, const State *state, Log *log) {
  const double typed_digits = 1e-6, worth_a_warning = 1e-3;
  double sums[SUM_COUNT] = {0};
  add_up_loads(model, state, sums);
  if (fabs(sums[NET]) <= typed_digits * sums[GROSS]) return OK;
  const double in = (sums[GROSS] + sums[NET]) / 2, out = (sums[GROSS] - sums[NET]) / 2;
  const double allowed = typed_digits * sums[GROSS] + sums[DOUBT] + faceting_error(model) * sums[SHAPED];
  SCRATCH char *when = text_format(model->problem->time.transient ? " at t = %s" : "",
                                   number_beside(state->time, model->start.time).text);
  if (fabs(sums[NET]) > fmin(allowed, sums[GROSS] / 10))
    return fail_at(model->equation->place,
                   "the problem is singular: nothing sets the level of %s in %s, and its fluxes and sources "
                   "do not balance%s: %s enters and %s leaves, an imbalance of %.6g; make them balance, or "
                   "give it a <fixed>, <transfer> or <inflow> condition, or a <reaction>",
                   model->equation->name, model->mesh->name, when, number_beside(in, out).text,
                   number_beside(out, in).text, sums[NET]);
  if (fabs(sums[NET]) > worth_a_warning * in)
    log_warning(log,
                "%s enters and %s leaves; the imbalance of %.3g may come from the mesh, so it is spread over "
                "the volume. Refine the mesh, or give fluxes and sources as totals",
                number_beside(in, out).text, number_beside(out, in).text, sums[NET]);
  return OK;
}

/* ---- The equations ---- */

typedef struct {
  Equations singular;
  Vector weights; /* w / sum(w) */
  Matrix matrix;
  Stamp matrix_stamp;
  Vector load;
  int32_t pinned; /* the row p, or NO_ROW if another rank has it */
  double spring, level;
  bool has_level;      /* in this stage */
  const Vector *loads; /* b */
} Floating;

/* The stiffest row, since a spring in a poor conductor would hardly hold the rest. */
static void pin(Floating *floating, const Matrix *matrix) {
  const Sparsity *sparsity = matrix->sparsity;
  const Communicator *comm = sparsity->layout->comm;
  if (!floating->matrix.values) floating->matrix = matrix_create(sparsity);
  double *entries =
      memcpy(matrix_write(&floating->matrix), matrix_read(matrix), sparsity->entry_count * sizeof(double));
  floating->spring = -1;
  for (int32_t row = 0; row < sparsity->layout->free_count; row++) {
    const double diagonal = fabs(entries[sparsity_find(sparsity, row, row)]);
    if (diagonal > floating->spring) floating->spring = diagonal, floating->pinned = row;
  }
  const bool is_stiffest = floating->spring == comm_largest(comm, floating->spring);
  if (comm_offset(comm, is_stiffest) > 0 || !is_stiffest) floating->pinned = NO_ROW;
  if (floating->pinned != NO_ROW) entries[sparsity_find(sparsity, floating->pinned, floating->pinned)] *= 2;
}

/* Over the free rows of all ranks. A null `weights` is all ones. */
static double weighted_sum(const Vector *weights, const Vector *x) {
  const double *w = weights ? vector_read(weights) : NULL, *values = vector_read(x);
  double sum = 0;
  for (int32_t row = 0; row < x->layout->free_count; row++) sum += (w ? w[row] : 1) * values[row];
  return comm_total(x->layout->comm, sum);
}

static Status linearise(void *self, const TimeStage *stage, const Vector *y, Linearisation kind,
                        LinearSystem *system) {
  Floating *floating = self;
  TRY(floating->singular.linearise(floating->singular.self, stage, y, kind, system));
  if (comm_any(y->layout->comm, stamp_renew(&floating->matrix_stamp, matrix_stamp(system->matrix))))
    pin(floating, system->matrix);
  if (floating->pinned != NO_ROW && !floating->has_level) floating->level = vector_read(y)[floating->pinned];
  floating->has_level = true, floating->loads = system->load;
  vector_combine(-weighted_sum(NULL, system->load), &floating->weights, 1, system->load, &floating->load);
  if (floating->pinned != NO_ROW)
    vector_update(&floating->load)[floating->pinned] += floating->spring * floating->level;
  *system = (LinearSystem){&floating->matrix, &floating->load};
  return OK;
}

double floating_centre(const Equations *equations, double mean, Vector *u) {
  Floating *floating = equations->self;
  const double shift = mean - weighted_sum(&floating->weights, u);
  double *values = vector_update(u);
  for (int32_t row = 0; row < u->layout->row_count; row++) values[row] += shift;
  floating->level += shift;
  if (floating->pinned != NO_ROW)
    vector_update(&floating->load)[floating->pinned] += floating->spring * shift;
  return shift;
}

Imbalance floating_imbalance(const Equations *equations) {
  const Floating *floating = equations->self;
  const Vector *loads = floating->loads;
  double gross = 0;
  for (int32_t row = 0; row < loads->layout->free_count; row++) gross += fabs(vector_read(loads)[row]);
  gross = comm_total(loads->layout->comm, gross);
  return (Imbalance){weighted_sum(NULL, loads), gross,
                     gross / comm_largest(loads->layout->comm, floating->spring)};
}

static Status begin(void *self, const TimeStage *stage, GuessSolver solver, Vector *y, StagePlan *plan) {
  const Equations *singular = &((Floating *)self)->singular;
  ((Floating *)self)->has_level = false;
  return singular->begin(singular->self, stage, solver, y, plan);
}

static bool revise(void *self, const TimeStage *stage, const Vector *y) {
  const Equations *singular = &((Floating *)self)->singular;
  return singular->revise(singular->self, stage, y);
}

static const char *fall_back(void *self) {
  const Equations *singular = &((Floating *)self)->singular;
  return singular->fall_back ? singular->fall_back(singular->self) : NULL;
}

static void add_balance(void *self, const TimeStage *stage, const Vector *y, double weight, RowBalance *sum) {
  const Equations *singular = &((Floating *)self)->singular;
  singular->add_balance(singular->self, stage, y, weight, sum);
}

static void destroy(void *self) {
  SCRATCH Floating *floating = self;
  equations_free(&floating->singular);
  VECTORS_FREE(&floating->weights, &floating->load);
  matrix_free(&floating->matrix);
}

Equations floating_create(const Model *model, const DofMap *dofs, Equations singular) {
  Floating *floating = NEW(Floating, 1);
  floating->singular = singular;
  VECTORS_CREATE(&dofs->layout, &floating->weights, &floating->load);
  SCRATCH double *nodal = NEW(double, model->mesh->node_count);
  for (int b = 0; b < model->media->blocks.count; b++)
    block_load(&model->media->blocks.blocks[b], &model->start,
               (const Formula *[FORM_SIZE]){formula_literal(model->pool, 1)}, nodal);
  dof_map_set_rows(dofs, nodal, 0, &floating->weights);
  vector_combine(1 / weighted_sum(NULL, &floating->weights), &floating->weights, 0, &floating->weights,
                 &floating->weights);
  return (Equations){.begin = begin,
                     .linearise = linearise,
                     .fall_back = fall_back,
                     .revise = revise,
                     .add_balance = add_balance,
                     .destroy = destroy,
                     .self = floating,
                     .uses = singular.uses,
                     .is_monotone = singular.is_monotone};
}
