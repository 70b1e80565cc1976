/* Reference elements: every kind of cell and face as a table. Node order and reference coordinates are
 * Gmsh's. */
#pragma once

#include "common/formula/formula.h"

enum { MAX_CELL_NODES = 27, MAX_FACE_NODES = 9, MAX_SIDES = 6, MAX_RULE_POINTS = 125 };

typedef enum {
  CELL_LEFT_END, /* the two sides of a line */
  CELL_RIGHT_END,
  CELL_LINE2,
  CELL_LINE3,
  CELL_TRIANGLE3,
  CELL_QUADRANGLE4,
  CELL_TRIANGLE6,
  CELL_QUADRANGLE8,
  CELL_QUADRANGLE9,
  CELL_TETRAHEDRON4,
  CELL_PYRAMID5,
  CELL_PRISM6,
  CELL_HEXAHEDRON8,
  CELL_TETRAHEDRON10,
  CELL_PRISM15,
  CELL_PRISM18,
  CELL_HEXAHEDRON20,
  CELL_HEXAHEDRON27,
  CELL_TYPE_COUNT
} CellType;

/* A face of a cell. Its nodes are in its own type's order, and its normal points out of the cell. */
typedef struct {
  CellType type;
  int8_t nodes[MAX_FACE_NODES];
} Side;

typedef struct {
  const char *name; /* "prism6" */
  int gmsh_type;
  int dimension, order;
  int node_count, corner_count; /* corners come first */
  CellType linear;              /* the first-order type with the same corners */
  const double (*nodes)[3];     /* [node_count]: reference coordinates */
  double centre[3];
  /* The map of a type with under three dimensions is completed by these tangents, [r][d], which are zero
   * where it has its own. A cell then has unit thickness, and a face has its outward normal in the cross
   * product of the first two. */
  double across[3][3];
  int side_count;
  Side sides[MAX_SIDES];
  bool serendipity; /* second order without nodes inside its quadrangles */
} CellInfo;

extern const CellInfo CELL_TYPES[CELL_TYPE_COUNT];
static inline const CellInfo *cell_info(CellType type) { return &CELL_TYPES[type]; }

/* The node of a type that has these reference coordinates, or -1. */
int reference_node(CellType type, double xi, double eta, double zeta);

/* Shape functions at one point, with derivatives by the reference coordinates. */
typedef struct {
  double value[MAX_CELL_NODES];
  double gradient[MAX_CELL_NODES][3];
} Shapes;

void cell_shapes(CellType type, const double reference[3], Shapes *shapes);

/* Second derivatives by the reference coordinates: [node][3][3]. For second-order cells. */
void cell_hessians(CellType type, const double reference[3], double hessians[][3][3]);

/* How far a point lies outside the reference element; zero or less inside. */
double cell_excess(CellType type, const double reference[3]);

/* Moves a point that lies outside the reference element to a near point of its surface. */
void cell_clamp(CellType type, double reference[3]);

/* The point of a cell that a point of one of its sides is. */
void cell_side_point(CellType type, int side, const double on_side[3], double reference[3]);

typedef enum {
  RULE_SOLVE,    /* what kernels use: the smallest rule that keeps the order; 3x2 or 6x3 points on a prism */
  RULE_ACCURATE, /* a higher one, for errors and for the volume of curved cells */
  RULE_NODES,    /* the nodes themselves, with equal weights */
  RULE_LUMPED,   /* for lumping at order 1. Point i stands for node i: shape function i is 1 there, and the
                    weight is its integral. The point lies halfway from the node to the centre, so that it
                    has the cell's own gradients and material. */
  RULE_CENTRE,   /* one point, with the whole measure as its weight */
} RuleKind;

typedef struct {
  int count;
  double points[MAX_RULE_POINTS][3];
  double weights[MAX_RULE_POINTS]; /* they add up to the reference element's measure */
} Rule;

/* The volume, area or length of a reference element. */
double cell_measure(CellType type);

void cell_rule(CellType type, RuleKind kind, Rule *rule);
