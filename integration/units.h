/* Keeps a kernel in single precision within the range of its numbers, whatever the problem's units are.
 *
 * A cell of 1 nm has a volume of 1e-27 m^3, and times a diffusivity that is zero to a float. So where a
 * problem's magnitudes are extreme, or its formulas read map coordinates, kernels measure lengths in cells,
 * and the host evaluates the coefficients in double precision and hands them over in those units. */
#pragma once

#include "physics/model.h"

typedef struct {
  double length;            /* a power of two. Element matrices come in units of its cube */
  FormulaPool *pool;        /* for the converted formulas; null if the problem's own units will do */
  const Overlaps *overlaps; /* which unknowns of other equations can be given at the nodes; may be null */
} KernelUnits;

#define PROBLEM_UNITS ((KernelUnits){.length = 1})

/* Collective. */
KernelUnits kernel_units(const Model *model, Precision precision);

/* A form on cells or faces, as a kernel with those units must see it. */
WeakForm weak_form_in_units(WeakForm form, const Mesh *mesh, CellType type, KernelUnits units);
