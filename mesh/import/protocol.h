/* How we talk to prismfem-gmsh. It is called with our process number and then one job:
 *
 *   grid NX NY                                 a rectangle of unit squares, each cut in two
 *   box LX LY LZ AXES                          a box from the origin, with lengths of 0 past its dimension,
 *                                              and periodic along the axes whose letters are given
 *   script PATH ORDER SCALED [NAME VALUE]...   a .geo, meshed. Order 0 is the script's own, and its
 *                                              Mesh.ScalingFactor applies if SCALED is 1
 *   cad PATH FORMAT DIMENSION ORDER UNIT SIZE  a step, iges or brep file, meshed. UNIT is the file's in mm.
 *                                              SIZE and the answer are in that unit; 0 is the default size
 *   med PATH                                   a MED mesh
 *   mesh PATH                                  a .msh
 *   view PATH NAME                             a .msh and one of its views; an empty name picks the default
 *
 * After the word `sized`, a geometry is meshed to the size field on SIZES_DESCRIPTOR.
 *
 * It writes plain binary MSH 4.1 to ANSWER_DESCRIPTOR, after a ViewHeader and its arrays if the job is a
 * view. Its standard error is a report, in which lines with the prefixes below count. */
#pragma once

#include <stdint.h>

enum { ANSWER_DESCRIPTOR = 3, SIZES_DESCRIPTOR = 4 };

/* Followed by double coordinates[node_count][3], double sizes[node_count] and int32_t
 * cells[cell_count][dimension + 1], in the coordinates of the answer. */
typedef struct {
  int64_t dimension;
  int32_t node_count, cell_count;
  double jitter; /* Gmsh's Mesh.RandomFactor */
} SizeHeader;

#define REPORT_ERROR "Error   : " /* these two are Gmsh's own */
#define REPORT_WARNING "Warning : "
#define REPORT_REFUSAL "Refused : " /* a whole message of ours, which ends the report */
#define REPORT_DONE "Done    : "    /* the answer is complete; Gmsh itself may exit with any status */

/* Followed by uint64_t tags[count] and double values[count][components]. The tags are of elements or of
 * nodes; values for the same tag are to be averaged. */
typedef struct {
  uint64_t count;
  int32_t components, per_cell;
} ViewHeader;
