/* The one weak form that every coefficient and condition is lowered to:
 *
 *   integral of C[a][b] w_a u_b  =  integral of D[a] w_a
 *
 * where the index takes a function's value or its derivative by x, y or z. Absent terms are null. */
#pragma once

#include "physics/media.h"

typedef struct {
  const Formula *matrix[FORM_SIZE][FORM_SIZE]; /* C[test][trial] */
  const Formula *load[FORM_SIZE];              /* D[test] */
  /* SUPG at second order adds -(streamline . grad w) (diffusivity : grad grad u) to the left-hand side. */
  const Formula *streamline[3], *diffusivity[3][3];
} WeakForm;

/* The equation in one medium: mass(du/dt) + stiffness(u) = load. */
typedef struct {
  WeakForm mass; /* only matrix[test][FORM_VALUE] */
  WeakForm steady;
  const Formula *tau; /* the SUPG parameter */
} Equation;

Equation equation_in_cells(FormulaPool *pool, const Medium *medium, CellType type, bool supg);

/* m |v| h / (2 k), with the cell's length h and the diffusivity k both along the flow; 0 where nothing moves.
 */
const Formula *cell_peclet(FormulaPool *pool, const Medium *medium, CellType type);

/* A face through which `supply - exchange u` enters. */
WeakForm weak_form_of_exchange(FormulaPool *pool, const Formula *exchange, const Formula *supply);

/* What multiplies each part of the test function when u and du/dt are put into the equation. */
void equation_residual(FormulaPool *pool, const Equation *equation, const Formula *residual[FORM_SIZE]);

/* The steady part, linearised about the current u. Its residual there is the true one. Where `newton` is not
 * zero its matrix is the exact derivative of that; otherwise it is Picard's, with the coefficients frozen. */
WeakForm equation_linearise(FormulaPool *pool, const Equation *equation, const Formula *newton);

/* Picard's form, but a load that falls with u has its slope in the matrix, where it acts as a reaction. */
WeakForm weak_form_with_implicit_sink(FormulaPool *pool, WeakForm form);

WeakForm weak_form_matrix_part(WeakForm form);
WeakForm weak_form_load_part(WeakForm form);

/* The terms that are present: bit 4 * test + trial, and bit `test`. */
unsigned weak_form_matrix_terms(const WeakForm *form);
unsigned weak_form_load_terms(const WeakForm *form);
bool weak_form_has_symmetric_gradients(const WeakForm *form);
bool weak_form_has_curvature(const WeakForm *form);

/* All formulas in one list: matrix, load, streamline, diffusivity. */
enum { WEAK_FORM_LOAD = 16, WEAK_FORM_STREAMLINE = 20, WEAK_FORM_DIFFUSIVITY = 23, WEAK_FORM_LENGTH = 32 };
void weak_form_list(const WeakForm *form, const Formula *list[WEAK_FORM_LENGTH]);

/* A set of USES_ flags. */
unsigned weak_form_uses(const WeakForm *form);
