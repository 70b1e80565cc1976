/* The values in a .msh file, put in the order of its mesh. */
#include "mesh/import/load.h"

#include "common/memory.h"
#include "mesh/import/finish.h"
#include "mesh/import/msh_format.h"
#include "mesh/import/protocol.h"
#include "mesh/import/source.h"
#include "mesh/import/tags.h"

#include <math.h>

/* A view's values by the file's node or element numbers. */
typedef struct {
  TagMap tags;
  double *values; /* [tags.count][components] */
} Samples;

static void samples_free(Samples *samples) {
  tag_map_free(&samples->tags);
  free(samples->values);
}

static Samples average(const ViewHeader *header) {
  const uint64_t *tags = (const uint64_t *)(header + 1);
  const double *values = (const double *)(tags + header->count);
  const size_t components = header->components;
  Samples samples = {.tags = tag_map_create(tags, header->count)};
  samples.values = NEW(double, components *samples.tags.count);
  SCRATCH int32_t *seen = NEW(int32_t, samples.tags.count);
  for (size_t i = 0; i < header->count; i++) {
    const int32_t rank = tag_map_find(&samples.tags, tags[i]);
    double *mean = samples.values + rank * components;
    seen[rank]++;
    for (size_t c = 0; c < components; c++) mean[c] += (values[i * components + c] - mean[c]) / seen[rank];
  }
  return samples;
}

/* The size in bytes of the view at the start of Gmsh's answer. The mesh comes after it. */
static size_t view_size(Bytes answer) {
  const ViewHeader *header = (const ViewHeader *)answer.data;
  return answer.size < sizeof *header ? SIZE_MAX
                                      : sizeof *header + header->count * (1 + header->components) * 8;
}

static Status arrange(const Samples *samples, const uint64_t *node_tags, MeshView *view) {
  const Mesh *mesh = view->mesh;
  const size_t count = view->per_cell ? mesh->cell_count : mesh->node_count, components = view->components;
  view->values = NEW(double, count *components);
  for (size_t i = 0; i < count; i++) {
    const size_t tag = view->per_cell ? (size_t)mesh->cell_tags[i] : node_tags[i];
    const int32_t rank = tag_map_find(&samples->tags, tag);
    for (size_t c = 0; c < components; c++) {
      if (rank < 0 || !isfinite(samples->values[rank * components + c]))
        return fail_at(
            (Place){mesh->name, 0}, "the view has %s %s %zu; a field needs one everywhere in its mesh",
            rank < 0 ? "no value for" : "no finite value for", view->per_cell ? "element" : "node", tag);
      view->values[i * components + c] = samples->values[rank * components + c];
    }
  }
  return OK;
}

static Status load_view(const char *path, const char *name, Geometry geometry, Log *log, MeshView *view) {
  if (!msh_has_extension(path))
    return fail_at((Place){path, 0}, "a field is read from a .msh file; save it as one");
  SCOPED(mapping_close) Bytes file = {0};
  TRY(mapping_open(path, &file));
  TRY(msh_check_format(file, path));
  SCOPED(answer_free) Answer answer = {0};
  TRY(worker_run((char *[]){"view", (char *)path, name ? (char *)name : "", NULL}, path, &answer));
  const size_t size = view_size(answer.content);
  if (size > answer.content.size) return fail_at((Place){path, 0}, "Gmsh gave no view that we can read");
  const ViewHeader *header = (const ViewHeader *)answer.content.data;
  *view = (MeshView){.components = header->components, .per_cell = header->per_cell};
  SCOPED(samples_free) Samples samples = average(header);
  answer.content = (Bytes){answer.content.data + size, answer.content.size - size};
  SCOPED(raw_free) RawMesh raw = raw_empty(path, geometry);
  TRY(source_answer(&answer, log, &raw));
  TRY(raw_prepare(&raw, 1, 0));
  TRY(raw_finish(&raw, 0, log, &view->mesh));
  return arrange(&samples, raw.node_tags, view);
}

Status mesh_load_view(const char *path, const char *view, Geometry geometry, Place place, Log *log,
                      MeshView *loaded) {
  *loaded = (MeshView){0};
  Status failure = load_view(path, view, geometry, log, loaded);
  if (failure) mesh_view_free(loaded);
  return status_at(place, failure);
}

void mesh_view_free(MeshView *view) {
  mesh_destroy(&view->mesh);
  free(view->values);
  *view = (MeshView){0};
}
