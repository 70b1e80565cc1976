/* The solution on a plane across an axis, or on all of a 2D mesh, as a raster that spans the mesh's bounding
 * box. */
#pragma once

#include "app/output/picture/raster.h"
#include "mesh/sample/sample.h"

typedef struct {
  int axis; /* the plane is where this coordinate equals `level` */
  double level;
  int across, up; /* the coordinates along the raster's rows and columns */
  double stretch; /* how much larger a length looks upward than across */
  bool is_whole;  /* the mesh is the plane */
  Raster raster;
  double minimum, maximum; /* of u on the plane; the first is the larger when the plane misses the mesh */
} Slice;

/* `size` is the raster's longer side. A null u reads as zero. Collective. */
Slice slice_create(const State *state, int axis, double level, int size, const Communicator *comm);
void slice_free(Slice *slice);

static inline bool slice_is_empty(const Slice *slice) { return slice->minimum > slice->maximum; }

/* "u on z = 0.5", with the time of a transient problem and any stretching, as a new string. */
char *slice_title(const Slice *slice, const char *unknown, const double *time);

static inline const char *axis_name(int axis) { return (const char *[]){"x", "y", "z"}[axis]; }
