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

#include "mesh/sample/integrals.h"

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

/* Copies the matrix and adds the spring. It goes to the stiffest row, since a spring in a poor conductor
 * would hardly hold the rest. */
static void pin(Floating *floating, const Matrix *matrix) {
  const Sparsity *sparsity = matrix->sparsity;
  const Communicator *comm = sparsity->layout->comm;
  if (!floating->matrix.values) floating->matrix = matrix_create(sparsity);
  matrix_copy(matrix, &floating->matrix);
  double *entries = matrix_update(&floating->matrix);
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
