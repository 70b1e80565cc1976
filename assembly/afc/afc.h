/* stabilization="bounded": algebraic flux correction (AFC). docs/bounded.md describes the method. */
#pragma once

#include "assembly/assembler.h"
#include "assembly/equations.h"

Equations afc_create(const Model *model, const DofMap *dofs, Assembler *assembler, Log *log);
