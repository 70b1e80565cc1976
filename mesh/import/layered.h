/* The solids that we sweep ourselves from a plan that Gmsh meshes, which is many times faster than letting it
 * extrude. */
#pragma once

#include "mesh/import/source.h"

Status layered_extrusion(const MeshSpec *spec, bool use_cache, Log *log, RawMesh *solid);
