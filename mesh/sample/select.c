#include "mesh/sample/select.h"

#include "common/name_list.h"
#include "common/text.h"
#include "mesh/faces.h"
#include "mesh/lineage.h"
#include "mesh/sample/integrals.h"
#include "mesh/sample/sieve.h"
#include "mesh/search/sort.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* All cells, or all faces, in blocks whose `medium` is their zone. It is {0} until it is needed. */
typedef struct {
  BlockList zones;
  Sieve **sieves; /* [zones.count]; each is null until it is needed */
  int *searches;  /* [zones.count]: how many formulas have been tried there */
} Index;

struct Selector {
  State state;
  Index indices[2]; /* of cells, and of faces */
};

Selector *selector_create(const State *state) { return COPY(Selector, &(Selector){.state = *state}, 1); }

void selector_destroy(Selector **handle) {
  SCRATCH Selector *selector = TAKE(*handle);
  for (int faces = 0; selector && faces < 2; faces++) {
    Index *index = &selector->indices[faces];
    for (int b = 0; b < index->zones.count; b++) sieve_destroy(&index->sieves[b]);
    blocks_free(&index->zones);
    FREE(index->sieves, index->searches);
  }
}

static Index *index_of(Selector *selector, bool faces) {
  const Mesh *mesh = selector->state.mesh;
  Index *index = &selector->indices[faces];
  if (index->sieves) return index;
  SCOPED(members_free) Members all = members_create(mesh, faces, NULL);
  SCRATCH int32_t *face_zones = NEW(int32_t, faces ? all.count : 0);
  for (int32_t f = 0; faces && f < all.count; f++) face_zones[f] = mesh->faces[f].zone;
  const BlockList zones = blocks_group(mesh, &all, faces ? face_zones : mesh->cell_zones);
  *index = (Index){zones, NEW(Sieve *, zones.count), NEW(int, zones.count)};
  return index;
}

static const char *group_kind(bool faces) { return faces ? "boundary" : "region"; }

/* Marks the groups that have the name or, failing that, the number; `marked` is [group_count]. Returns how
 * many cells or faces they hold, or -1 when there is no such group. */
static int64_t mark_groups(const Mesh *mesh, const char *name, bool faces, bool *marked) {
  int64_t members = -1;
  for (int by_number = 0; by_number < 2 && members < 0; by_number++)
    for (int32_t g = 0; g < mesh->group_count; g++) {
      const Group *group = &mesh->groups[g];
      if (group_is_region(mesh, group) == faces || (by_number && group->number < 0)) continue;
      char number[16];
      if (by_number) snprintf(number, sizeof number, "%d", group->number);
      if (strcmp(name, by_number ? number : group->name) != 0) continue;
      marked[g] = true;
      members = LARGER(members, 0) + group->count;
    }
  return members;
}

/* A new list of the names of the mesh's regions or boundaries. */
static const char **group_names(const Mesh *mesh, bool faces, int *count) {
  const char **names = NEW(const char *, mesh->group_count);
  *count = 0;
  for (int32_t g = 0; g < mesh->group_count; g++)
    if (group_is_region(mesh, &mesh->groups[g]) != faces) names[(*count)++] = mesh->groups[g].name;
  return names;
}

static Status unknown_name(const Mesh *mesh, const char *name, bool faces, Place place) {
  int count;
  SCRATCH const char **names = group_names(mesh, faces, &count);
  SCRATCH bool *others = NEW(bool, mesh->group_count);
  const char *nearest = text_nearest(name, names, count);
  SCOPED(text_free) Text hint = {0};
  if (mark_groups(mesh, name, !faces, others) >= 0)
    text_add(&hint, "; that is a %s, which %s= selects.", group_kind(!faces), faces ? "region" : "on");
  else if (nearest)
    text_add(&hint, "; did you mean \"%s\"?", nearest);
  else
    text_add(&hint, ".");
  text_add(&hint, " It has: ");
  text_add_names(&hint, names, count);
  if (!count) text_add(&hint, "; name one with a physical group, or select by where=");
  return fail_at(place, "no %s \"%s\" in %s%s", group_kind(faces), name, mesh->name, hint.data);
}

/* Marks the zones that lie in a named group; `zones` is [zone_count]. */
static Status mark_zones(const Mesh *mesh, const char *name, bool faces, Place place, bool *zones) {
  SCRATCH bool *groups = NEW(bool, mesh->group_count);
  const int64_t members = mark_groups(mesh, name, faces, groups);
  if (members < 0) return unknown_name(mesh, name, faces, place);
  if (members == 0)
    return fail_at(
        place,
        "the %s \"%s\" is empty: %s names it but puts no %s in it; check the physical group, and save "
        "MSH 2.2 files without Mesh.SaveAll, which drops all groups",
        group_kind(faces), name, mesh->name, faces ? "face" : "cell");
  for (int32_t zone = 0; zone < mesh->zone_count; zone++)
    for (int32_t i = 0; i < mesh->zones[zone].group_count; i++)
      zones[zone] |= groups[mesh->zones[zone].groups[i]];
  return OK;
}

/* A list of names has been split at every comma, but a group's own name may hold commas. Finds the group
 * whose name is made of the longest run of `names` from the first on, and sets `length` to that run's.
 * Returns null, with a length of 1, if no name with a comma fits. */
static const Group *group_with_commas(const Mesh *mesh, bool faces, char *const *names, int count,
                                      int *length) {
  const Group *found = NULL;
  *length = 1;
  for (const Group *group = mesh->groups; count > 1 && group < mesh->groups + mesh->group_count; group++) {
    if (group_is_region(mesh, group) == faces || !strchr(group->name, ',')) continue;
    SCOPED(name_list_free) NameList pieces = name_list_split(group->name, ",");
    bool matches = pieces.count > *length && pieces.count <= count;
    for (int i = 0; matches && i < pieces.count; i++) matches = strcmp(pieces.names[i], names[i]) == 0;
    if (matches) found = group, *length = pieces.count;
  }
  return found;
}

static bool are_all_groups(const Mesh *mesh, bool faces, char *const *names, int count) {
  SCRATCH bool *marked = NEW(bool, mesh->group_count);
  for (int i = 0; i < count; i++)
    if (mark_groups(mesh, names[i], faces, marked) < 0) return false;
  return true;
}

const Group *selection_passes_over(const Selection *selection, const Mesh *mesh) {
  const bool faces = selection->faces;
  for (int i = 0, length; i < selection->name_count; i += length) {
    char *const *names = selection->names + i;
    const Group *group = group_with_commas(mesh, faces, names, selection->name_count - i, &length);
    if (group && are_all_groups(mesh, faces, names, length)) return group;
  }
  return NULL;
}

Status selection_mark_zones(const Selection *selection, const Mesh *mesh, bool *named, bool *all) {
  *all = selection->name_count == 0;
  const bool faces = selection->faces;
  for (int i = 0, length; i < selection->name_count; i += length) {
    char *const *names = selection->names + i;
    const Group *joined = group_with_commas(mesh, faces, names, selection->name_count - i, &length);
    if (joined && are_all_groups(mesh, faces, names, length)) joined = NULL, length = 1;
    const bool star = !joined && strcmp(*names, "*") == 0;
    if (!star) TRY(mark_zones(mesh, joined ? joined->name : *names, faces, selection->place, named));
    *all |= star;
  }
  return OK;
}

/* The members of one zone that may satisfy a formula, in a new list. A sieve costs about as much as trying a
 * few formulas on every member, so it is made only when that many have come. */
static Block candidates(const Selector *selector, Index *index, int b, Bounder *where) {
  enum { FEW_SEARCHES = 4 };
  Block zone = index->zones.blocks[b];
  if (where && ++index->searches[b] > FEW_SEARCHES) {
    if (!index->sieves[b]) index->sieves[b] = sieve_create(&zone, &selector->state);
    return sieve_candidates(index->sieves[b], where);
  }
  zone.members = COPY(int32_t, zone.members, zone.count);
  return zone;
}

/* `inside` marks the zones of `from`, and is null without that. Unless faces are named, they must be
 * exterior, or else contact faces if `contacts` allows those. */
static void keep_sides(const Mesh *mesh, const bool *inside, bool named, bool contacts, Block *faces) {
  int32_t kept = 0;
  for (int32_t k = 0; k < faces->count; k++) {
    const Face *face = &mesh->faces[faces->members[k]];
    const bool right_side = inside ? inside[mesh->cell_zones[face->cell]] : !face->reverse;
    if (right_side && (named || (face_is_outer(face) && !face->on_axis) || (contacts && face->contact)))
      faces->members[kept++] = faces->members[k];
  }
  faces->count = kept;
}

static Status keep_where_true(const Selection *selection, const State *state, Block *block) {
  int32_t kept = 0;
  EACH_POINT (centre, block, state, RULE_CENTRE, &selection->where, 1) {
    const double *x = centre.sample->position;
    if (isnan(centre.values[0]))
      return fail_at(selection->place,
                     "where= is not a number at (%.10g, %.10g, %.10g); make it true or false everywhere, "
                     "for example with if()",
                     x[0], x[1], x[2]);
    if (centre.values[0] != 0) block->members[kept++] = centre.member;
  }
  block->count = kept;
  return OK;
}

static void sort_members(Members *members) {
  int32_t ascending = 1;
  while (ascending < members->count && members->list[ascending - 1] < members->list[ascending]) ascending++;
  if (ascending >= members->count) return;
  SCOPED(lookup_free) Lookup lookup = lookup_create(members->list, members->count);
  for (int32_t k = 0; k < members->count; k++) members->list[k] = (int32_t)lookup.sorted[k];
}

Status selection_narrow(const Selection *selection, const State *state, Members *members) {
  if (!selection->where) return OK;
  SCOPED(blocks_free) BlockList list = blocks_group(state->mesh, members, NULL);
  members->count = 0;
  for (Block *block = list.blocks; block < list.blocks + list.count; block++) {
    TRY(keep_where_true(selection, state, block));
    for (int32_t k = 0; k < block->count; k++) members->list[members->count++] = block->members[k];
  }
  sort_members(members);
  return OK;
}

/* `from` cannot tell the sides of a face apart when its region lies on both. The sides of a contact face
 * have the same nodes only in the root. */
static Status require_one_side(const Selection *selection, const Mesh *mesh, const Members *chosen) {
  SCRATCH CornerKey *keys = NEW(CornerKey, chosen->count);
  int32_t count = 0;
  for (int32_t k = 0; k < chosen->count; k++) {
    const int32_t f = chosen->list[k];
    if (!mesh->faces[f].interior) continue;
    int32_t corners[MAX_FACE_NODES];
    const int corner_count = face_corners(mesh, f, corners);
    for (int i = 0; i < corner_count; i++) corners[i] = mesh_root_node(mesh, corners[i]);
    keys[count++] = corner_key(corners, corner_count, f);
  }
  qsort(keys, count, sizeof *keys, corner_key_compare);
  for (int32_t i = 1; i < count; i++)
    if (corner_key_compare(&keys[i - 1], &keys[i]) == 0)
      return fail_at(selection->place,
                     "the region \"%s\" lies on both sides of these faces, so from= does not say which is "
                     "inside; name a region that lies on one side only",
                     selection->from);
  return OK;
}

static Status choose(Selector *selector, const Selection *selection, Members *chosen) {
  const Mesh *mesh = selector->state.mesh;
  const bool faces = selection->faces;
  SCRATCH bool *named = NEW(bool, mesh->zone_count);
  SCRATCH bool *inside = faces && selection->from ? NEW(bool, mesh->zone_count) : NULL;
  bool all;
  TRY(selection_mark_zones(selection, mesh, named, &all));
  if (inside) TRY(mark_zones(mesh, selection->from, false, selection->place, inside));
  if (all && !faces && !selection->where) {
    *chosen = members_create(mesh, false, NULL);
    return OK;
  }

  Index *index = index_of(selector, faces);
  SCOPED(bounder_free) Bounder where = bounder_create(selection->where);
  for (int b = 0; b < index->zones.count; b++) {
    const bool is_named = named[index->zones.blocks[b].medium];
    if (!all && !is_named) continue;
    Block block = candidates(selector, index, b, selection->where ? &where : NULL);
    SCRATCH int32_t *members = block.members;
    if (faces) keep_sides(mesh, inside, is_named, inside && selection->name_count == 0, &block);
    if (selection->where && block.count > 0) TRY(keep_where_true(selection, &selector->state, &block));
    for (int32_t k = 0; k < block.count; k++) *APPEND(chosen->list, chosen->count) = members[k];
  }
  sort_members(chosen);
  return inside ? require_one_side(selection, mesh, chosen) : OK;
}

static Status empty_selection(const Selection *selection, const Mesh *mesh) {
  SCOPED(text_free) Text text = {0};
  text_add(&text, "nothing is selected: %s has no %s", mesh->name, selection->faces ? "face" : "cell");
  if (selection->name_count) {
    text_add(&text, " in ");
    text_add_names(&text, (const char *const *)selection->names, selection->name_count);
  } else if (selection->faces) {
    text_add(&text, " on its exterior");
  }
  if (selection->from) text_add(&text, " beside the region \"%s\"", selection->from);
  if (selection->where) text_add(&text, " whose centre satisfies where=");
  for (int d = 0; selection->where && d < mesh->facts.dimension; d++)
    text_add(&text, "%s %c from %.10g to %.10g", d ? "," : "; it spans", 'x' + d, mesh->facts.lower[d],
             mesh->facts.upper[d]);
  int count;
  SCRATCH const char **names = group_names(mesh, selection->faces, &count);
  text_add(&text, ". It has%s: ", count ? "" : selection->faces ? " named boundaries" : " named regions");
  text_add_names(&text, names, count);
  return fail_at(selection->place, "%s", text.data);
}

/* A null communicator stands for one that needs no messages. */
Status selector_choose(Selector *selector, const Selection *selection, const Communicator *comm,
                       Members *chosen) {
  *chosen = (Members){.faces = selection->faces};
  const Status status = choose(selector, selection, chosen);
  TRY(comm ? comm_agree(comm, status) : status);
  const bool any = comm ? comm_any(comm, chosen->count > 0) : chosen->count > 0;
  return any ? OK : empty_selection(selection, selector->state.mesh);
}

Status selection_resolve(const Selection *selection, const State *state, const Communicator *comm,
                         bool **chosen) {
  SCOPED(selector_destroy) Selector *selector = selector_create(state);
  SCOPED(members_free) Members members = {0};
  TRY(selector_choose(selector, selection, comm, &members));
  *chosen = members_mark(&members, state->mesh);
  return OK;
}
