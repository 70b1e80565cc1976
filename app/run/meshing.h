/* A problem's mesh, loaded by rank 0. */
#pragma once

#include "app/run/context.h"

/* The whole mesh, joined, on rank 0 of `comm`. With `start_meanwhile` the context starts while it loads. */
Status meshing_load(Context *context, const Problem *problem, const Communicator *comm, bool start_meanwhile,
                    Mesh **whole);

/* Refuses a new mesh that is too large to solve on, and joins it. Not collective. */
Status meshing_prepare(const Problem *problem, const Communicator *comm, Mesh *whole);
