/* Meshes from VTK's .vtu and .pvtu files. */
#pragma once

#include "common/log.h"
#include "mesh/import/raw.h"
#include "mesh/import/vtu_grid.h"

bool vtu_has_extension(const char *path);

/* As source_file. */
Status vtu_source(const MeshSpec *spec, Log *log, RawMesh *raw);

/* Fills an empty raw mesh. The tags of its nodes and cells count the grid's points and cells from 1. If the
 * grid `wants_cells`, its values number the groups; any others are a field's, whose jumps are kept. */
Status vtu_make_mesh(const VtuGrid *grid, Log *log, RawMesh *raw);
