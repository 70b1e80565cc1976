/* The residual of the Galerkin equations without their matrices, for steps that keep an old Jacobian. It is
 * integrated as one load that has all terms. Every function is collective. */
#pragma once

#include "assembly/assembler.h"

typedef struct Residual Residual;

/* Gives null where it cannot be had, or would save nothing. */
Residual *residual_create(const Model *model, const DofMap *dofs, Assembler *assembler);
void residual_destroy(Residual **handle);

/* Whether the Jacobian at one u is all but the same at any time. */
bool residual_is_autonomous(const Residual *residual);

/* Keeps the matrices that were last assembled, and gives them the load with which  M du/dt + K u - b  is the
 * residual at a state, whose vectors are u and `rate`. */
Status residual_update(Residual *residual, const State *state, const Vector *u, const Vector *rate,
                       Assembled *assembled);
