#include "mesh/load.h"

#include "common/memory.h"
#include "mesh/import/finish.h"
#include "mesh/import/layered.h"

Status mesh_load(const MeshSpec *spec, bool use_cache, Log *log, Mesh **mesh) {
  static Status (*const SOURCES[])(const MeshSpec *, bool, Log *, RawMesh *) = {
      [MESH_BOX] = layered_box, [MESH_FILE] = source_file, [MESH_EXTRUDE] = layered_extrusion};
  SCOPED(raw_free) RawMesh raw = {.name = spec->kind == MESH_BOX ? "the box" : spec->path, .dimension = 3};
  TRY(SOURCES[spec->kind](spec, use_cache, log, &raw));
  return raw_finish(&raw, spec->order, log, mesh);
}
