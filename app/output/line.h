/* An unknown at evenly spaced points of a segment. */
#pragma once

#include "app/output/output.h"

enum { LINE_S, LINE_X, LINE_Y, LINE_Z, LINE_U, LINE_WIDTH };

typedef struct {
  int count, outside;
  double (*rows)[LINE_WIDTH]; /* [count], on every rank; u is NaN outside the state's mesh */
} Line;

/* Collective. */
Line line_sample(const Output *output, const State *state, const Communicator *comm);
void line_free(Line *line);
