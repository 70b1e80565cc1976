/* From a raw solid to a Mesh. */
#pragma once

#include "common/log.h"
#include "mesh/import/raw.h"

/* What solids and plans from files both need first: cells, of one order that is at most `order` (0 for any),
 * no unused nodes, and finite coordinates in the problem's units. */
Status raw_prepare(RawMesh *raw, double scale, int order);

/* Validates a prepared or swept solid, raises it if `order` asks for that, and moves its arrays into a mesh.
 */
Status raw_finish(RawMesh *raw, int order, Log *log, Mesh **mesh);
