/* The Galerkin equations, with SUPG if the model has it. */
#pragma once

#include "assembly/assembler.h"
#include "assembly/equations.h"

Equations galerkin_create(const Model *model, const DofMap *dofs, Assembler *assembler, Log *log);

/* Renews the multipliers of the model's contacts at y, and says whether that was needed. */
bool revise_contacts(const Model *model, const DofMap *dofs, double time, const Vector *y, Log *log);

/* Adds `weight` times the balance of the rows of  M rate + K u = b.  A null rate is zero. */
void galerkin_add_balance(const Assembled *assembled, const Vector *u, const Vector *rate, double weight,
                          RowBalance *sum);
