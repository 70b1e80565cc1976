/* Finds the rigid motion that carries one periodic boundary onto the other, from their nodes alone. */
#pragma once

#include "mesh/mesh.h"

/* Marks the faces of both boundaries as periodic, and merges each node with its image in `masters`. */
Status periodic_join(Mesh *whole, const Periodicity *periodicity);
