/* Parallel projections of a mesh's bounding box onto a raster. */
#pragma once

#include "app/output/picture/raster.h"
#include "mesh/mesh.h"

typedef struct {
  int width, height; /* of the raster */
  double view[3][3]; /* three unit vectors: rightward, downward and towards the viewer */
  double centre[3];  /* is seen in the middle of the raster, at a nearness of 0 */
  double scale[3];   /* pixels per length along x, y and z */
  double stretch[3]; /* above 1 along an axis that would be too thin to see */
} Camera;

/* Looks straight at the plane where one coordinate equals `level`, with the coordinate `across` to the right
 * and `up` upward. The box fills the raster, whose longer side is `size`. */
Camera camera_facing(const MeshFacts *box, int across, int up, double level, int size);

/* Looks at a solid from the side of high x, low y and high z, and at a 2D mesh from straight above. */
Camera camera_around(const MeshFacts *box, int most_width, int most_height);

Vertex camera_project(const Camera *camera, const double position[3]);

/* The position that is seen at a vertex. */
void camera_locate(const Camera *camera, const Vertex *seen, double position[3]);
