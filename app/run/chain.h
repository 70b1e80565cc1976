/* A problem and those whose solutions it reads as fields, in an order in which they can be solved. Every
 * function is collective. */
#pragma once

#include "app/run/case.h"

/* Starts as {0}. */
typedef struct {
  int count;
  Case **cases; /* each comes after those that it reads, so the problem itself is the last */
} Chain;

/* Reads the command's problem file, with its --set and <compute> overrides, and one more setting if given. */
Status chain_read_problem(const Invocation *call, const char *setting, Problem **problem);

/* Loads the meshes and finds the order. PETSc and the devices start meanwhile. Nothing is solved, but for the
 * rounds of an <adapt>. */
Status chain_plan(Context *context, const Problem *problem, Chain *chain);

/* The same on a mesh from meshing_load, which it takes as it is. */
Status chain_plan_on(Context *context, const Problem *problem, const Communicator *comm, Mesh **whole,
                     Chain *chain);
void chain_free(Chain *chain);

/* Solves every case but the last, and opens that one. It stays the chain's. */
Status chain_solve_up_to_last(const Chain *chain, Case **last);
