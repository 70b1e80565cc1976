#include "app/meshing.h"

#include "assembly/matrix/pattern.h"
#include "common/errand.h"
#include "common/memory.h"
#include "mesh/distribute.h"
#include "mesh/load.h"

/* Refuses what cannot be indexed or held. On no mesh has the matrix fewer than a seventh of the entries that
 * the element matrices have, and on prisms it has two sevenths; a solve takes at least 12 bytes for each of
 * those. */
static Status check_size(double nodes, double element_entries, double matrix_share, const Team *team) {
  TRY(pattern_check_size(matrix_share * element_entries / team->size, nodes));
  return memory_require(12 * element_entries * team->machine_size / team->size, "solving on this mesh");
}

static Status check_box_size(const MeshSpec *spec, const Team *team) {
  const int order = LARGER(spec->order, 1),
            n = cell_info(order == 1 ? CELL_PRISM6 : CELL_PRISM18)->node_count;
  double nodes = 1, prisms = 2;
  for (int d = 0; d < 3; d++) nodes *= (double)order * spec->divisions[d] + 1, prisms *= spec->divisions[d];
  return status_at(spec->place, check_size(nodes, prisms * n * n, 2.0 / 7, team));
}

typedef struct {
  const Problem *problem;
  const Invocation *call;
  const Team *team;
  Mesh *mesh;
} Loading;

static Status load(void *context) {
  Loading *loading = context;
  const MeshSpec *spec = &loading->problem->mesh;
  if (spec->kind == MESH_BOX) TRY(check_box_size(spec, loading->team));
  TRY(mesh_load(spec, !loading->call->options->no_cache, loading->call->log, &loading->mesh));
  TRY(status_at(spec->place, check_size((double)loading->mesh->facts.node_count,
                                        mesh_element_entries(loading->mesh), 1.0 / 7, loading->team)));
  return mesh_join(loading->mesh, loading->problem);
}

Status meshing_load(Workshop *workshop, const Problem *problem, const Team *team, bool start_meanwhile,
                    Mesh **whole) {
  Loading loading = {problem, workshop->call, team, NULL};
  Errand errand = {team, load, .context = &loading};
  errand_start(&errand);
  SCRATCH Failure *not_started = start_meanwhile ? workshop_start(workshop) : OK;
  stopwatch_enter(workshop->call->watch, STAGE_MESH);
  Status loaded = errand_finish(&errand);
  *whole = loading.mesh;
  return loaded ? loaded : team_agree(team, TAKE(not_started));
}

Status meshing_distribute(const Problem *problem, Mesh **whole, const Team *team, Mesh **part) {
  double downwind[3] = {0};
  if (*whole) mesh_downwind(*whole, problem, downwind);
  return mesh_distribute(whole, downwind, team, part);
}
