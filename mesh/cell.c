/* The table of cell types. */
#include "mesh/cell.h"

/* A type of lower order has the first few nodes of these lists, and so have its sides. */
static const double POINT[][3] = {{0, 0, 0}};
static const double LINE[][3] = {{-1, 0, 0}, {1, 0, 0}, {0, 0, 0}};
static const double TRIANGLE[][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {.5, 0, 0}, {.5, .5, 0}, {0, .5, 0}};
static const double QUADRANGLE[][3] = {{-1, -1, 0}, {1, -1, 0}, {1, 1, 0},  {-1, 1, 0}, {0, -1, 0},
                                       {1, 0, 0},   {0, 1, 0},  {-1, 0, 0}, {0, 0, 0}};
static const double TETRAHEDRON[][3] = {{0, 0, 0},   {1, 0, 0},  {0, 1, 0},  {0, 0, 1},   {.5, 0, 0},
                                        {.5, .5, 0}, {0, .5, 0}, {0, 0, .5}, {0, .5, .5}, {.5, 0, .5}};
static const double PYRAMID[][3] = {{-1, -1, 0}, {1, -1, 0}, {1, 1, 0}, {-1, 1, 0}, {0, 0, 1}};
static const double PRISM[][3] = {{0, 0, -1}, {1, 0, -1},  {0, 1, -1},  {0, 0, 1},  {1, 0, 1},
                                  {0, 1, 1},  {.5, 0, -1}, {0, .5, -1}, {0, 0, 0},  {.5, .5, -1},
                                  {1, 0, 0},  {0, 1, 0},   {.5, 0, 1},  {0, .5, 1}, {.5, .5, 1},
                                  {.5, 0, 0}, {0, .5, 0},  {.5, .5, 0}};
static const double HEXAHEDRON[][3] = {
    {-1, -1, -1}, {1, -1, -1}, {1, 1, -1},  {-1, 1, -1}, {-1, -1, 1}, {1, -1, 1}, {1, 1, 1},
    {-1, 1, 1},   {0, -1, -1}, {-1, 0, -1}, {-1, -1, 0}, {1, 0, -1},  {1, -1, 0}, {0, 1, -1},
    {1, 1, 0},    {-1, 1, 0},  {0, -1, 1},  {-1, 0, 1},  {1, 0, 1},   {0, 1, 1},  {0, 0, -1},
    {0, -1, 0},   {-1, 0, 0},  {1, 0, 0},   {0, 1, 0},   {0, 0, 1},   {0, 0, 0}};

/* What the types of one shape have in common, given the types of their sides. */
#define END(type, sign) \
  .corner_count = 1, .linear = (type), .nodes = POINT, .across = {{0, sign, 0}, {0, 0, 1}, {sign, 0, 0}}
#define STRAIGHT                                                          \
  .dimension = 1, .corner_count = 2, .linear = CELL_LINE2, .nodes = LINE, \
  .across = {{0}, {0, 0, 1}, {0, -1, 0}}, .side_count = 2,                \
  .sides = {{CELL_LEFT_END, {0}}, {CELL_RIGHT_END, {1}}}
#define TRIANGULAR(line)                                                          \
  .dimension = 2, .corner_count = 3, .linear = CELL_TRIANGLE3, .nodes = TRIANGLE, \
  .centre = {1. / 3, 1. / 3}, .across[2] = {0, 0, 1}, .side_count = 3,            \
  .sides = {{line, {0, 1, 3}}, {line, {1, 2, 4}}, {line, {2, 0, 5}}}
#define QUADRANGULAR(line)                                                            \
  .dimension = 2, .corner_count = 4, .linear = CELL_QUADRANGLE4, .nodes = QUADRANGLE, \
  .across[2] = {0, 0, 1}, .side_count = 4,                                            \
  .sides = {{line, {0, 1, 4}}, {line, {1, 2, 5}}, {line, {2, 3, 6}}, {line, {3, 0, 7}}}
#define TETRAHEDRAL(triangle)                                                           \
  .dimension = 3, .corner_count = 4, .linear = CELL_TETRAHEDRON4, .nodes = TETRAHEDRON, \
  .centre = {.25, .25, .25}, .side_count = 4,                                           \
  .sides = {{triangle, {0, 2, 1, 6, 5, 4}},                                             \
            {triangle, {0, 1, 3, 4, 9, 7}},                                             \
            {triangle, {0, 3, 2, 7, 8, 6}},                                             \
            {triangle, {3, 1, 2, 9, 5, 8}}}
#define PYRAMIDAL(triangle, quadrangle)                                                                \
  .dimension = 3, .corner_count = 5, .linear = CELL_PYRAMID5, .nodes = PYRAMID, .centre = {0, 0, .25}, \
  .side_count = 5,                                                                                     \
  .sides = {{triangle, {0, 1, 4}},                                                                     \
            {triangle, {3, 0, 4}},                                                                     \
            {triangle, {1, 2, 4}},                                                                     \
            {triangle, {2, 3, 4}},                                                                     \
            {quadrangle, {0, 3, 2, 1}}}
#define PRISMATIC(triangle, quadrangle)                                                                    \
  .dimension = 3, .corner_count = 6, .linear = CELL_PRISM6, .nodes = PRISM, .centre = {1. / 3, 1. / 3, 0}, \
  .side_count = 5,                                                                                         \
  .sides = {{triangle, {0, 2, 1, 7, 9, 6}},                                                                \
            {triangle, {3, 4, 5, 12, 14, 13}},                                                             \
            {quadrangle, {0, 1, 4, 3, 6, 10, 12, 8, 15}},                                                  \
            {quadrangle, {0, 3, 5, 2, 8, 13, 11, 7, 16}},                                                  \
            {quadrangle, {1, 2, 5, 4, 9, 11, 14, 10, 17}}}
#define HEXAHEDRAL(quadrangle)                                                                              \
  .dimension = 3, .corner_count = 8, .linear = CELL_HEXAHEDRON8, .nodes = HEXAHEDRON, .side_count = 6,      \
  .sides = {{quadrangle, {0, 3, 2, 1, 9, 13, 11, 8, 20}},   {quadrangle, {0, 1, 5, 4, 8, 12, 16, 10, 21}},  \
            {quadrangle, {0, 4, 7, 3, 10, 17, 15, 9, 22}},  {quadrangle, {1, 2, 6, 5, 11, 14, 18, 12, 23}}, \
            {quadrangle, {2, 3, 7, 6, 13, 15, 19, 14, 24}}, {quadrangle, {4, 5, 6, 7, 16, 18, 19, 17, 25}}}

const CellInfo CELL_TYPES[CELL_TYPE_COUNT] = {
    {"point", 15, .order = 1, .node_count = 1, END(CELL_LEFT_END, -1)},
    {"point", 15, .order = 1, .node_count = 1, END(CELL_RIGHT_END, 1)},
    {"line2", 1, .order = 1, .node_count = 2, STRAIGHT},
    {"line3", 8, .order = 2, .node_count = 3, STRAIGHT},
    {"triangle3", 2, .order = 1, .node_count = 3, TRIANGULAR(CELL_LINE2)},
    {"quadrangle4", 3, .order = 1, .node_count = 4, QUADRANGULAR(CELL_LINE2)},
    {"triangle6", 9, .order = 2, .node_count = 6, TRIANGULAR(CELL_LINE3)},
    {"quadrangle8", 16, .order = 2, .node_count = 8, QUADRANGULAR(CELL_LINE3), .serendipity = true},
    {"quadrangle9", 10, .order = 2, .node_count = 9, QUADRANGULAR(CELL_LINE3)},
    {"tetrahedron4", 4, .order = 1, .node_count = 4, TETRAHEDRAL(CELL_TRIANGLE3)},
    {"pyramid5", 7, .order = 1, .node_count = 5, PYRAMIDAL(CELL_TRIANGLE3, CELL_QUADRANGLE4)},
    {"prism6", 6, .order = 1, .node_count = 6, PRISMATIC(CELL_TRIANGLE3, CELL_QUADRANGLE4)},
    {"hexahedron8", 5, .order = 1, .node_count = 8, HEXAHEDRAL(CELL_QUADRANGLE4)},
    {"tetrahedron10", 11, .order = 2, .node_count = 10, TETRAHEDRAL(CELL_TRIANGLE6)},
    {"prism15", 18, .order = 2, .node_count = 15, PRISMATIC(CELL_TRIANGLE6, CELL_QUADRANGLE8),
     .serendipity = true},
    {"prism18", 13, .order = 2, .node_count = 18, PRISMATIC(CELL_TRIANGLE6, CELL_QUADRANGLE9)},
    {"hexahedron20", 17, .order = 2, .node_count = 20, HEXAHEDRAL(CELL_QUADRANGLE8), .serendipity = true},
    {"hexahedron27", 12, .order = 2, .node_count = 27, HEXAHEDRAL(CELL_QUADRANGLE9)},
};

int reference_node(CellType type, double xi, double eta, double zeta) {
  const CellInfo *info = cell_info(type);
  for (int k = 0; k < info->node_count; k++)
    if (info->nodes[k][0] == xi && info->nodes[k][1] == eta && info->nodes[k][2] == zeta) return k;
  return -1;
}

void cell_side_point(CellType type, int side, const double on_side[3], double reference[3]) {
  const Side *face = &CELL_TYPES[type].sides[side];
  Shapes shapes;
  cell_shapes(CELL_TYPES[face->type].linear, on_side, &shapes);
  for (int d = 0; d < 3; d++) {
    reference[d] = 0;
    for (int i = 0; i < CELL_TYPES[face->type].corner_count; i++)
      reference[d] += shapes.value[i] * CELL_TYPES[type].nodes[face->nodes[i]][d];
  }
}
