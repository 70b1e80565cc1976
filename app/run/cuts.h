/* The meshes that a problem needs besides the uncut one: for equations with regions or contacts, and for its
 * files. */
#pragma once

#include "common/communicator.h"
#include "common/problem/problem.h"
#include "mesh/mesh.h"

enum { UNCUT = -1 };

/* Starts as {0}. */
typedef struct {
  int count;
  Mesh **meshes;
  int *of_equations; /* the index of each one's mesh, or UNCUT */
  int of_files;      /* the same for a mesh of all cells that is cut along every contact */
} Cuts;

/* Cuts `*whole`, which rank 0 has and which this takes, and hands out all the parts. Collective. */
Status cuts_distribute(const Problem *problem, Mesh **whole, const Communicator *comm, Mesh **part,
                       Cuts *cuts);
void cuts_free(Cuts *cuts);

bool problem_cuts_mesh(const Problem *problem);

static inline const Mesh *cuts_mesh(const Cuts *cuts, int index, const Mesh *uncut) {
  return index == UNCUT ? uncut : cuts->meshes[index];
}
