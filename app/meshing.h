/* A problem's mesh, loaded by rank 0 and shared out. */
#pragma once

#include "app/workshop.h"

/* The whole mesh, joined, on rank 0 of `team`. With `start_meanwhile` the workshop starts while it loads. */
Status meshing_load(Workshop *workshop, const Problem *problem, const Team *team, bool start_meanwhile,
                    Mesh **whole);

/* Orders it for the problem's flow and hands out the parts. */
Status meshing_distribute(const Problem *problem, Mesh **whole, const Team *team, Mesh **part);
