/* Formulas and selections in the words of a problem file, with parameters replaced by what they stand for. */
#pragma once

#include "app/output/output.h"
#include "common/text.h"

/* A very long formula is cut short. */
void text_add_formula(Text *text, const Formula *formula, const Snapshot *snapshot);
void text_add_selection(Text *text, const Selection *selection, const Snapshot *snapshot);
