/* <adapt>: solve, estimate the error, mesh again to the sizes that this calls for, and so on until the
 * tolerance is met. */
#pragma once

#include "app/run/context.h"

/* Replaces the first mesh, as meshing_load gave it, by the last one. `*rounds` becomes the summary's list of
 * the rounds, on rank 0. It does nothing for a problem without <adapt>. Collective. */
Status adapt_mesh(Context *context, const Problem *problem, const Communicator *comm, Mesh **whole,
                  json_t **rounds);
