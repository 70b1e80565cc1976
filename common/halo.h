/* Keeps ghost values up to date: those that a rank holds but another rank owns. */
#pragma once

#include "common/communicator.h"

/* Indices into an array of values, grouped by the rank that those values go to or come from. */
typedef struct {
  int *starts;  /* [ranks + 1] */
  int *indices; /* [starts[ranks]] */
} Route;

/* What we send to a rank, that rank receives in the same order. It is {0} where there are no ghosts. */
typedef struct {
  Route out, in;
} Halo;

void halo_free(Halo *halo);

/* Copies each owner's values to its ghosts on the other ranks. */
void halo_exchange(const Halo *halo, const Communicator *comm, double *values);
