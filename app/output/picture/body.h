/* The values on the outside of a solid, which may be cut open. */
#pragma once

#include "app/output/picture/slice.h"

enum { BODY_NEARNESS, BODY_VALUE, BODY_LAYERS };

typedef struct {
  Camera camera;
  Raster raster;
  bool is_cut[3]; /* by axis */
  double corner[3];
} Body;

/* `cuts` is by axis, and any may be null. What lies on the viewer's side of all of them is left out.
 * Collective. */
Body body_draw(const State *state, const Slice *const cuts[3], const Communicator *comm);
void body_free(Body *body);

/* Whether a point is on the surface that is in sight, or beside the body. */
bool body_shows(const Body *body, const double position[3]);

/* The lowest and highest value in sight. */
Range body_range(const Body *body);
