#include "mesh/sample/select.h"

#include "common/text.h"
#include "mesh/sample/integrals.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *group_kind(int dimension) { return dimension == 2 ? "boundary" : "region"; }

/* Marks the groups that have the name or, failing that, the number; `marked` is [group_count]. Returns how
 * many cells or faces they hold, or -1 when there is no such group. */
static int64_t mark_groups(const Mesh *mesh, const char *name, int dimension, bool *marked) {
  int64_t members = -1;
  for (int by_number = 0; by_number < 2 && members < 0; by_number++)
    for (int32_t g = 0; g < mesh->group_count; g++) {
      const Group *group = &mesh->groups[g];
      if (group->dimension != dimension || (by_number && group->number < 0)) continue;
      char number[16];
      if (by_number) snprintf(number, sizeof number, "%d", group->number);
      if (strcmp(name, by_number ? number : group->name) != 0) continue;
      marked[g] = true;
      members = LARGER(members, 0) + group->count;
    }
  return members;
}

/* A new list of the names of the mesh's regions or boundaries. */
static const char **group_names(const Mesh *mesh, int dimension, int *count) {
  const char **names = NEW(const char *, mesh->group_count);
  *count = 0;
  for (int32_t g = 0; g < mesh->group_count; g++)
    if (mesh->groups[g].dimension == dimension) names[(*count)++] = mesh->groups[g].name;
  return names;
}

static Status unknown_name(const Mesh *mesh, const char *name, int dimension, Place place) {
  int count;
  SCRATCH const char **names = group_names(mesh, dimension, &count);
  SCRATCH bool *others = NEW(bool, mesh->group_count);
  const char *nearest = text_nearest(name, names, count);
  SCOPED(text_free) Text hint = {0};
  if (mark_groups(mesh, name, 5 - dimension, others) >= 0)
    text_add(&hint, "; that is a %s, which %s= selects.", group_kind(5 - dimension),
             dimension == 2 ? "region" : "on");
  else if (nearest)
    text_add(&hint, "; did you mean \"%s\"?", nearest);
  else
    text_add(&hint, ".");
  text_add(&hint, " It has: ");
  text_add_names(&hint, names, count);
  if (!count) text_add(&hint, "; name one with a physical group, or select by where=");
  return fail_at(place, "no %s \"%s\" in %s%s", group_kind(dimension), name, mesh->name, hint.data);
}

/* Marks the zones that lie in a named group; `zones` is [zone_count]. */
static Status mark_zones(const Mesh *mesh, const char *name, int dimension, Place place, bool *zones) {
  SCRATCH bool *groups = NEW(bool, mesh->group_count);
  const int64_t members = mark_groups(mesh, name, dimension, groups);
  if (members < 0) return unknown_name(mesh, name, dimension, place);
  if (members == 0)
    return fail_at(
        place,
        "the %s \"%s\" is empty: %s names it but puts no %s in it; check the physical group, and save "
        "MSH 2.2 files without Mesh.SaveAll, which drops all groups",
        group_kind(dimension), name, mesh->name, dimension == 2 ? "face" : "cell");
  for (int32_t zone = 0; zone < mesh->zone_count; zone++)
    for (int32_t i = 0; i < mesh->zones[zone].group_count; i++)
      zones[zone] |= groups[mesh->zones[zone].groups[i]];
  return OK;
}

static Status choose_by_names(const Selection *selection, const Mesh *mesh, bool *chosen) {
  SCRATCH bool *named = NEW(bool, mesh->zone_count);
  SCRATCH bool *inside = NEW(bool, mesh->zone_count);
  bool all = selection->name_count == 0;
  for (int i = 0; i < selection->name_count; i++) {
    const bool star = strcmp(selection->names[i], "*") == 0;
    if (!star) TRY(mark_zones(mesh, selection->names[i], selection->faces ? 2 : 3, selection->place, named));
    all |= star;
  }
  if (!selection->faces) {
    for (int32_t cell = 0; cell < mesh->cell_count; cell++)
      chosen[cell] = all || named[mesh->cell_zones[cell]];
    return OK;
  }
  if (selection->from) TRY(mark_zones(mesh, selection->from, 3, selection->place, inside));
  for (int32_t f = 0; f < mesh->face_count; f++) {
    const Face *face = &mesh->faces[f];
    const bool right_side = selection->from ? inside[mesh->cell_zones[face->cell]] : !face->reverse;
    chosen[f] = right_side && (named[face->zone] || (all && !face->interior && !face->periodic));
  }
  return OK;
}

static Status narrow_by_formula(const Selection *selection, const State *state, bool *chosen) {
  SCOPED(blocks_free) BlockList list = blocks_create(state->mesh, selection->faces, chosen, NULL);
  for (int b = 0; b < list.count; b++)
    EACH_POINT (centre, &list.blocks[b], state, RULE_CENTRE, &selection->where, 1) {
      const double *x = centre.sample->position;
      if (isnan(centre.values[0]))
        return fail_at(selection->place,
                       "where= is not a number at (%.10g, %.10g, %.10g); make it true or false everywhere, "
                       "for example with if()",
                       x[0], x[1], x[2]);
      chosen[centre.member] = centre.values[0] != 0;
    }
  return OK;
}

static int compare_nodes(const void *a, const void *b) { return memcmp(a, b, sizeof(int32_t)); }
static int compare_corners(const void *a, const void *b) { return memcmp(a, b, sizeof(int32_t[4])); }

/* `from` cannot tell the sides of a face apart when its region lies on both. */
static Status require_one_side(const Selection *selection, const Mesh *mesh, const bool *chosen) {
  SCRATCH int32_t(*corners)[4] = allocate(mesh->face_count, sizeof *corners);
  int32_t count = 0;
  for (int32_t f = 0; f < mesh->face_count; f++) {
    if (!chosen[f] || !mesh->faces[f].interior) continue;
    int32_t nodes[MAX_FACE_NODES];
    mesh_face_nodes(mesh, f, nodes);
    memcpy(corners[count], nodes, cell_info(mesh_face_type(mesh, f))->corner_count * sizeof *nodes);
    qsort(corners[count++], 4, sizeof *nodes, compare_nodes);
  }
  qsort(corners, count, sizeof *corners, compare_corners);
  for (int32_t i = 1; i < count; i++)
    if (compare_corners(corners[i - 1], corners[i]) == 0)
      return fail_at(selection->place,
                     "the region \"%s\" lies on both sides of these faces, so from= does not say which is "
                     "inside; name a region that lies on one side only",
                     selection->from);
  return OK;
}

static Status choose(const Selection *selection, const State *state, bool *chosen) {
  TRY(choose_by_names(selection, state->mesh, chosen));
  if (selection->where) TRY(narrow_by_formula(selection, state, chosen));
  return selection->faces && selection->from ? require_one_side(selection, state->mesh, chosen) : OK;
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
  for (int d = 0; selection->where && d < 3; d++)
    text_add(&text, "%s %c from %.10g to %.10g", d ? "," : "; it spans", "xyz"[d], mesh -> facts.lower[d],
             mesh->facts.upper[d]);
  int count;
  SCRATCH const char **names = group_names(mesh, selection->faces ? 2 : 3, &count);
  text_add(&text, ". It has%s: ", count ? "" : selection->faces ? " named boundaries" : " named regions");
  text_add_names(&text, names, count);
  return fail_at(selection->place, "%s", text.data);
}

/* A null communicator stands for one that needs no messages. */
Status selection_resolve(const Selection *selection, const State *state, const Communicator *comm,
                         bool **chosen_out) {
  const int32_t count = selection->faces ? state->mesh->face_count : state->mesh->cell_count;
  SCRATCH bool *chosen = NEW(bool, count);
  const Status status = choose(selection, state, chosen);
  TRY(comm ? comm_agree(comm, status) : status);
  const bool any = memchr(chosen, true, count);
  if (!(comm ? comm_any(comm, any) : any)) return empty_selection(selection, state->mesh);
  *chosen_out = TAKE(chosen);
  return OK;
}

double selection_measure(const Mesh *mesh, bool faces, const bool *chosen, const Communicator *comm) {
  SCOPED(formula_pool_destroy) FormulaPool *pool = formula_pool_create();
  SCOPED(blocks_free) BlockList list = blocks_create(mesh, faces, chosen, NULL);
  const Formula *one = formula_literal(pool, 1);
  double measure = 0;
  for (int b = 0; b < list.count; b++)
    block_integrate(&list.blocks[b], &(State){.mesh = mesh}, RULE_SOLVE, &one, 1, &measure);
  return comm_total(comm, measure);
}
