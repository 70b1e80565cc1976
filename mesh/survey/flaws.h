/* Flaws of a mesh that do not stop a solve, but may spoil its answer. */
#pragma once

#include "common/log.h"
#include "mesh/mesh.h"

/* Warns of parts that overlap or touch without being joined, and of a badly distorted cell. The mesh is
 * whole. */
void warn_of_flaws(const Mesh *mesh, Log *log);
