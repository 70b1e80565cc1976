#include "solver/algebra/implicit.h"

#include "common/memory.h"
#include "solver/algebra/newton.h"
#include "solver/algebra/singular.h"

#include <math.h>
#include <string.h>

Implicit *implicit_create(System *system, const char *options, Log *log, Convergence *record) {
  Implicit *implicit = NEW(Implicit, 1);
  const int32_t rows = system->numbering.row_count;
  *implicit = (Implicit){system,
                         options,
                         log,
                         record,
                         .matrix = &system->stiffness,
                         .load = NEW(double, rows),
                         .rate = NEW(double, rows)};
  const Problem *problem = system->model.problem;
  if (problem->time.transient || problem->stabilization == STABILIZATION_BOUNDED) {
    implicit->shifted = (Matrix){&system->pattern, NEW(double, system->pattern.map.entry_count), 0};
    implicit->matrix = &implicit->shifted;
  }
  implicit->linear = linear_create(implicit->matrix, options, log, record);
  return implicit;
}

void implicit_destroy(Implicit **handle) {
  SCRATCH Implicit *implicit = TAKE(*handle);
  if (!implicit) return;
  linear_destroy(&implicit->linear);
  free(implicit->load);
  free(implicit->rate);
  free(implicit->shifted.values);
}

static void set_state(Implicit *implicit, const double *u) {
  const Instant *instant = &implicit->instant;
  for (int32_t row = 0; instant->history && row < implicit->system->numbering.row_count; row++)
    implicit->rate[row] = instant->shift * u[row] - instant->history[row];
  system_set_state(implicit->system, instant->time, u, instant->history ? implicit->rate : NULL);
}

Status implicit_linearise(Implicit *implicit, const double *u) {
  System *system = implicit->system;
  const Instant *instant = &implicit->instant;
  set_state(implicit, u);
  TRY(system_build(system));
  for (int32_t row = 0; row < system->numbering.unknown_count; row++)
    implicit->load[row] =
        system->load[row] + (instant->history ? matrix_row_product(&system->mass, row, instant->history) : 0);
  const int64_t version = system->mass.version + system->stiffness.version;
  if (instant->history && (version != implicit->shifted_version || instant->shift != implicit->shifted_by))
    matrix_combine(instant->shift, &system->mass, &system->stiffness, &implicit->shifted);
  implicit->shifted_version = version;
  implicit->shifted_by = instant->shift;
  return OK;
}

static bool is_good_guess(const Implicit *implicit, const double *u) {
  SCRATCH double *residual = NEW(double, implicit->system->numbering.row_count);
  if (!isfinite(matrix_residual(implicit->matrix, u, implicit->load, residual).size)) return false;
  SCRATCH Failure *floating = check_anchored(implicit->system, implicit->matrix);
  SCRATCH Failure *empty = check_rows_present(implicit->system, implicit->matrix);
  return !floating && !empty;
}

/* The largest fixed value, or else a level from which Newton's method soon reaches any other. */
static double likely_level(const Numbering *numbering, const double *u) {
  double level = 0;
  for (int32_t row = numbering->first_fixed; row < numbering->row_count; row++) level = fmax(level, u[row]);
  level = comm_largest(numbering->comm, level);
  return level > 0 ? level : 100;
}

/* The obvious guess is often singular: radiation has no slope at 0, nor has natural convection at the ambient
 * value, and k = u or 1/u is no use at 0. */
static Status improve_guess(Implicit *implicit, double *u) {
  const Numbering *numbering = &implicit->system->numbering;
  if (is_good_guess(implicit, u)) return OK;
  const double rise =
      implicit->system->model.problem->initial.place.line > 0 ? 1 : likely_level(numbering, u);
  SCRATCH double *other = COPY(double, u, numbering->row_count);
  for (int32_t row = 0; row < numbering->first_fixed; row++) other[row] += rise;
  TRY(implicit_linearise(implicit, other));
  if (!is_good_guess(implicit, other)) return implicit_linearise(implicit, u);
  log_note(implicit->log, "the equations are singular at the first guess, so it is raised by %g", rise);
  memcpy(u, other, numbering->row_count * sizeof *u);
  return OK;
}

Status implicit_solve(Implicit *implicit, Instant instant, double *u) {
  System *system = implicit->system;
  implicit->instant = instant;
  TRY(implicit_linearise(implicit, u));
  if (system->is_nonlinear && !instant.history) TRY(improve_guess(implicit, u));
  if (!implicit->is_anchored) TRY(check_anchored(system, implicit->matrix));
  implicit->is_anchored = true;
  if (system->is_nonlinear) return newton_solve(implicit, u);
  TRY(linear_solve(implicit->linear, implicit->load, system->model.problem->solver.tolerance, u));
  set_state(implicit, u);
  return OK;
}

Status implicit_diagnose(const Implicit *implicit, Status failure) {
  if (!failure || failure->exit_status != EXIT_DIVERGED) return failure;
  SCRATCH Failure *symptom = failure;
  TRY(model_check(&implicit->system->model));
  TRY(check_rows_present(implicit->system, implicit->matrix));
  return status_at((Place){implicit->system->model.problem->path, 0}, TAKE(symptom));
}
