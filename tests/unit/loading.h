/* For the tests of mesh_load. They write their inputs into the current folder. */
#pragma once

#include "mesh/import/load.h"
#include "tests/unit/unit.h"

/* Returns `path`. */
PRINTF_LIKE(2) char *write_input(char *path, const char *format, ...);

/* The path of a file in tests/data/meshes. The caller frees it. */
char *sample_mesh_path(const char *name);

MeshSpec file_spec(char *path, int order);

/* Sets an environment variable, or removes it for a null value. The caller frees the old value. */
char *swap_variable(const char *name, const char *value);

/* Asserts what holds for every valid mesh. */
void assert_consistent(const Mesh *mesh);

/* These load without the cache. */
Mesh *load_valid(MeshSpec spec);
void assert_refused(MeshSpec spec, const char *part);

/* The area of the faces in a boundary, or the volume of the cells in a region. */
double group_measure(const Mesh *mesh, const char *name);
const Group *group_named(const Mesh *mesh, const char *name);
