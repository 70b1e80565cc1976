/* The plane that best fits u around each row, which tells a limiter what a linear u would do there. */
#pragma once

#include "algebra/sparsity.h"
#include "assembly/dof_map.h"

typedef struct {
  const DofMap *dofs;
  const Sparsity *sparsity;
  Vector gradient[3];
  Vector on_seam; /* 1 where a neighbour lies on a periodic boundary or a contact, so that no plane fits */
} Slopes;

/* Collective, as is the fit. */
Slopes slopes_create(const DofMap *dofs, const Sparsity *sparsity);
void slopes_free(Slopes *slopes);

/* A fit, held on the host for the two functions below. It is good until the next one. */
typedef struct {
  const Slopes *slopes;
  const double *u, *gradient[3], *on_seam;
} Planes;

Planes slopes_fit(Slopes *slopes, const Vector *u);

/* On an uneven mesh even a plane falls further to one side than it rises to the other. This gives, for one of
 * our rows, its plane's largest fall to a neighbour over its largest rise, or 1 if it is level. */
double plane_lopsidedness(const Planes *planes, int32_t row);

/* The part of u[i] - u[j] that the planes of the two rows do not explain. */
double plane_wiggle(const Planes *planes, int32_t i, int32_t j);
