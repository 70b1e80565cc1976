#include "mesh/vtk_cells.h"

/* Gmsh's number for each of VTK's nodes; for wedges also with the triangles wound the other way. */
static const int8_t SAME[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
static const int8_t TETRAHEDRON[] = {0, 1, 2, 3, 4, 5, 6, 7, 9, 8};
static const int8_t WEDGE[] = {0, 1, 2, 3, 4, 5, 6, 9, 7, 12, 14, 13, 8, 10, 11, 15, 17, 16};
static const int8_t MIRRORED_WEDGE[] = {0, 2, 1, 3, 5, 4, 7, 9, 6, 13, 14, 12, 8, 11, 10, 16, 17, 15};
static const int8_t HEXAHEDRON[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  11, 13, 9,  16, 18,
                                    19, 17, 10, 12, 14, 15, 22, 23, 21, 24, 20, 25, 26};

static const VtkCell VTK_CELLS[CELL_TYPE_COUNT] = {
    [CELL_LEFT_END] = {1, SAME},
    [CELL_RIGHT_END] = {1, SAME},
    [CELL_LINE2] = {3, SAME},
    [CELL_LINE3] = {21, SAME},
    [CELL_TRIANGLE3] = {5, SAME},
    [CELL_QUADRANGLE4] = {9, SAME},
    [CELL_TRIANGLE6] = {22, SAME},
    [CELL_QUADRANGLE8] = {23, SAME},
    [CELL_QUADRANGLE9] = {28, SAME},
    [CELL_TETRAHEDRON4] = {10, TETRAHEDRON},
    [CELL_TETRAHEDRON10] = {24, TETRAHEDRON},
    [CELL_PYRAMID5] = {14, SAME},
    [CELL_PRISM6] = {13, WEDGE},
    [CELL_PRISM15] = {26, WEDGE},
    [CELL_PRISM18] = {32, WEDGE},
    [CELL_HEXAHEDRON8] = {12, HEXAHEDRON},
    [CELL_HEXAHEDRON20] = {25, HEXAHEDRON},
    [CELL_HEXAHEDRON27] = {29, HEXAHEDRON},
};

VtkCell vtk_cell(CellType type, bool mirrored_wedges) {
  const VtkCell cell = VTK_CELLS[type];
  return cell.order == WEDGE && mirrored_wedges ? (VtkCell){cell.number, MIRRORED_WEDGE} : cell;
}
