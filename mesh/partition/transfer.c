#include "mesh/partition/transfer.h"

#include "common/memory.h"

#include <string.h>

/* Sending, receiving and copying a mesh all go through its arrays in the same order, so they share one
 * function. A channel says which of the three it does. */
typedef struct {
  enum { SEND, RECEIVE, COPY_HERE } action;
  const Communicator *comm;
  int peer;
} Channel;

/* Sends, receives or copies one array. Returns `items` when sending, and otherwise the new array. */
static void *pass(const Channel *channel, void *items, size_t count, size_t size) {
  if (channel->action == COPY_HERE) return duplicate(items, count, size);
  if (channel->action == SEND) {
    comm_send(channel->comm, channel->peer, items, count * size);
    return items;
  }
  void *received = allocate(count, size);
  comm_receive(channel->comm, channel->peer, received, count * size);
  return received;
}
#define PASS(items, count) ((items) = pass(channel, items, count, sizeof *(items)))

static char *pass_name(const Channel *channel, char *name) {
  size_t size = channel->action == RECEIVE ? 0 : strlen(name) + 1;
  if (channel->action == SEND) comm_send(channel->comm, channel->peer, &size, sizeof size);
  if (channel->action == RECEIVE) comm_receive(channel->comm, channel->peer, &size, sizeof size);
  return pass(channel, name, size, 1);
}

static void pass_description(const Channel *channel, Mesh *mesh) {
  mesh->name = pass_name(channel, mesh->name);
  PASS(mesh->groups, mesh->group_count);
  PASS(mesh->zones, mesh->zone_count);
  for (int32_t g = 0; g < mesh->group_count; g++)
    mesh->groups[g].name = pass_name(channel, mesh->groups[g].name);
  for (int32_t z = 0; z < mesh->zone_count; z++) PASS(mesh->zones[z].groups, mesh->zones[z].group_count);
}

static void pass_arrays(const Channel *channel, Mesh *mesh) {
  pass_description(channel, mesh);
  PASS(mesh->coordinates, mesh->node_count);
  PASS(mesh->node_ids, mesh->node_count);
  PASS(mesh->masters, mesh->node_count);
  PASS(mesh->node_parts, mesh->node_count);
  for (int type = 0; type < CELL_TYPE_COUNT; type++)
    PASS(mesh->ranges[type].nodes, (size_t)mesh->ranges[type].count * cell_info(type)->node_count);
  PASS(mesh->cell_zones, mesh->cell_count);
  PASS(mesh->cell_tags, mesh->cell_count);
  PASS(mesh->cell_owned, mesh->cell_count);
  PASS(mesh->faces, mesh->face_count);
}

void mesh_send(const Mesh *mesh, const Communicator *comm, int to) {
  Mesh outline = *mesh;
  outline.halo = (Halo){0};
  outline.lineage = (Lineage){0};
  comm_send(comm, to, &outline, sizeof outline);
  pass_arrays(&(Channel){SEND, comm, to}, &outline);
}

Mesh *mesh_receive(const Communicator *comm, int from) {
  Mesh *mesh = NEW(Mesh, 1);
  comm_receive(comm, from, mesh, sizeof *mesh);
  pass_arrays(&(Channel){RECEIVE, comm, from}, mesh);
  return mesh;
}

/* The ranks that have the mesh double in each round. */
void mesh_broadcast(Mesh **mesh, const Communicator *comm) {
  for (int having = 1; having < comm->size; having *= 2) {
    if (comm->rank < having && comm->rank + having < comm->size) mesh_send(*mesh, comm, comm->rank + having);
    if (comm->rank >= having && comm->rank < 2 * having) *mesh = mesh_receive(comm, comm->rank - having);
  }
}

Mesh *mesh_copy(const Mesh *mesh) {
  Mesh *copy = COPY(Mesh, mesh, 1);
  pass_arrays(&(Channel){.action = COPY_HERE}, copy);
  return copy;
}

Mesh *mesh_copy_description(const Mesh *mesh) {
  Mesh *copy = NEW(Mesh, 1);
  *copy = (Mesh){.name = mesh->name,
                 .facts = mesh->facts,
                 .group_count = mesh->group_count,
                 .zone_count = mesh->zone_count,
                 .groups = mesh->groups,
                 .zones = mesh->zones};
  pass_description(&(Channel){.action = COPY_HERE}, copy);
  return copy;
}
