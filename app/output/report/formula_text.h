/* Formulas and selections in the words of a problem file, with parameters replaced by what they stand for. */
#pragma once

#include "common/problem/problem.h"
#include "common/text.h"

/* A very long formula is cut short. */
void text_add_formula(Text *text, const Formula *formula, const Problem *problem);
void text_add_selection(Text *text, const Selection *selection, const Problem *problem);
