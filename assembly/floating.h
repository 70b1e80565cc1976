/* A steady diffusion problem that only fluxes and loads drive. It sets u up to a constant, and only if they
 * balance. The solution with a mean of zero is taken. Every function is collective. */
#pragma once

#include "assembly/dof_map.h"
#include "assembly/equations.h"
#include "physics/model.h"

/* Refuses fluxes and loads that do not balance, and otherwise says that the mean will be zero. */
Status floating_check(const Model *model, Log *log);

/* Equations that have one solution, from those of such a problem, which it takes over. */
Equations floating_create(const Model *model, const DofMap *dofs, Equations singular);

/* Shifts `u` to a mean of zero, and the equations with it. They must have been made by floating_create. */
void floating_centre(const Equations *equations, Vector *u);
