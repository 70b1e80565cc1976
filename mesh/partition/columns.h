/* Groups the nodes of a mesh into columns: lines of strongly coupled nodes, which the ordering keeps
 * consecutive and the partition keeps on one rank. Columns follow the short edges of thin cells, and
 * elsewhere the edges along which prisms and hexahedra were swept. A node that has neither is a column by
 * itself. */
#pragma once

#include "mesh/mesh.h"

typedef struct {
  int32_t count;
  int32_t *starts; /* [count + 1], in `nodes` */
  int32_t *nodes;  /* [node_count]: column after column, each from one end to the other */
  bool *thin;      /* [node_count], by node: whether a thin cell has it */
  float *spacings; /* [node_count], by node: about how far away the next column is */
} Columns;

Columns columns_find(const Mesh *mesh);
void columns_free(Columns *columns);
