/* The mesh of an <extrude>. Gmsh meshes only the plan, and we sweep that into layers, which is many times
 * faster than letting Gmsh extrude it. */
#pragma once

#include "mesh/import/source.h"

Status layered_extrusion(const MeshSpec *spec, bool use_cache, Log *log, RawMesh *solid);
