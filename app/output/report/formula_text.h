/* Formulas and selections in the words of a problem file, with parameters replaced by what they stand for. */
#pragma once

#include "assembly/system.h"
#include "common/text.h"

/* `within` is the equation that has them, whose unknown is u. A very long formula is cut short. */
void text_add_formula(Text *text, const Formula *formula, const Unknown *within);
void text_add_selection(Text *text, const Selection *selection, const Unknown *within);
