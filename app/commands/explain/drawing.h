/* The figures of explain.html, as inline SVG. */
#pragma once

#include "app/commands/explain/trace.h"
#include "app/page/page.h"

/* The element with its nodes and quadrature points: in space, or the reference element. */
void draw_element(Page *page, const TracedCell *traced, bool in_space);

/* The entries that the system's matrix has, and among them those that the element adds to. */
void draw_sparsity(Page *page, const TracedCell *traced);
