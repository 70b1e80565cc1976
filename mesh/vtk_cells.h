/* Our cell types as VTK knows them. */
#pragma once

#include "mesh/cell.h"

typedef struct {
  uint8_t number;
  const int8_t *order; /* [node_count]: our number for each of its nodes */
} VtkCell;

VtkCell vtk_cell(CellType type, bool mirrored_wedges);
