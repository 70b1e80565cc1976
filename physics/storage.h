/* What a medium stores in a time step, as formulas at a point. */
#pragma once

#include "physics/media.h"

typedef struct {
  const Formula *slope; /* dS/du at the end of the step */
  const Formula *rate;  /* the scheme's dS/dt. It is null where that is simply slope times du/dt */

  /* For a scheme of two levels, `rate` is also  chord du/dt + drift. */
  const Formula *chord; /* the mean of dS/du over the step */
  const Formula *drift; /* what S gains through t alone */
} Storage;

/* `capacity` is the medium's, guarded against negative values. */
Storage storage_of(FormulaPool *pool, const Medium *medium, const Formula *capacity);
