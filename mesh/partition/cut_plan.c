#include "mesh/partition/cut_plan.h"

#include "common/memory.h"
#include "mesh/faces.h"
#include "mesh/sample/select.h"

void cut_plan_free(CutPlan *plan) { FREE(plan->kept, plan->faces, plan->twins, plan->periodic); }

/* Marks the zones in some regions. `filled` and `zones` are [zone_count]; only zones that are filled with
 * cells are marked. */
static Status mark_regions(const Mesh *mesh, const Selection *regions, const bool *filled, bool *zones) {
  bool all;
  TRY(selection_mark_zones(regions, mesh, zones, &all));
  for (int32_t zone = 0; zone < mesh->zone_count; zone++) zones[zone] = filled[zone] && (all || zones[zone]);
  return OK;
}

static bool any_in_both(const bool *a, const bool *b, int32_t count) {
  for (int32_t i = 0; i < count; i++)
    if (a[i] && b[i]) return true;
  return false;
}

/* Marks the kept zones of the regions A and B, in two arrays [zone_count]. */
static Status mark_sides(const CutPlan *plan, const Contact *contact, const bool *filled,
                         bool *const sides[2]) {
  const Mesh *mesh = plan->whole;
  for (int i = 0; i < 2; i++) TRY(mark_regions(mesh, &contact->sides[i], filled, sides[i]));
  if (any_in_both(sides[0], sides[1], mesh->zone_count))
    return fail_at(
        contact->faces.place,
        "the regions \"%s\" and \"%s\" have cells in common, so no surface lies between them; name two "
        "regions that do not overlap, or give a surface inside one region by on= alone",
        contact->sides[0].names[0], contact->sides[1].names[0]);
  for (int i = 0; i < 2; i++) {
    if (!any_in_both(sides[i], plan->kept, mesh->zone_count))
      return fail_at(
          contact->sides[i].place,
          "the region \"%s\" is not among those that the equation is solved on; add it to them, or give "
          "its surface a boundary condition in place of the contact",
          contact->sides[i].names[0]);
    for (int32_t zone = 0; zone < mesh->zone_count; zone++) sides[i][zone] &= plan->kept[zone];
  }
  return OK;
}

/* Keeps the faces that the names and the `where` of a selection allow. */
static Status narrow(const Mesh *mesh, const Selection *selection, Members *faces) {
  Selection boundaries = *selection;
  boundaries.faces = true;
  SCRATCH bool *named = NEW(bool, mesh->zone_count);
  bool all;
  TRY(selection_mark_zones(&boundaries, mesh, named, &all));
  int32_t count = 0;
  for (int32_t k = 0; k < faces->count; k++) {
    const Face *face = &mesh->faces[faces->list[k]];
    if (selection->name_count == 0 || named[face->zone] || (all && face_is_outer(face)))
      faces->list[count++] = faces->list[k];
  }
  faces->count = count;
  return selection_narrow(selection, &(State){.mesh = mesh}, faces);
}

static bool lies_between(const CutPlan *plan, bool *const sides[2], int32_t face, int32_t other) {
  const int32_t *zones = plan->whole->cell_zones;
  return sides[0][zones[plan->faces[face].cell]] && sides[1][zones[plan->faces[other].cell]];
}

/* Chooses A's side of the faces between A and B. Periodic faces between them are candidates too, in order to
 * be refused unless `on` or `where` leaves them out. */
static Status choose_between(const CutPlan *plan, const Contact *contact, const bool *filled,
                             Members *chosen) {
  const Mesh *mesh = plan->whole;
  SCRATCH bool *in_a = NEW(bool, mesh->zone_count);
  SCRATCH bool *in_b = NEW(bool, mesh->zone_count);
  bool *const sides[2] = {in_a, in_b};
  TRY(mark_sides(plan, contact, filled, sides));
  SCRATCH bool *shared = NEW(bool, mesh->face_count);
  for (int32_t f = 0; f < mesh->face_count; f++)
    shared[f] = plan->twins[f] >= 0 && lies_between(plan, sides, f, plan->twins[f]);
  for (int32_t p = 0; p < plan->periodic_count; p++) {
    const int32_t *faces = plan->periodic[p].faces;
    if (lies_between(plan, sides, faces[0], faces[1]) || lies_between(plan, sides, faces[1], faces[0]))
      shared[faces[0]] = shared[faces[1]] = true;
  }
  *chosen = members_create(mesh, true, shared);

  const Place place = contact->faces.place;
  const char *a = contact->sides[0].names[0], *b = contact->sides[1].names[0];
  if (chosen->count == 0)
    return fail_at(
        place,
        "the regions \"%s\" and \"%s\" do not touch: they share no face of %s; if they lie against each "
        "other, glue their volumes in Gmsh with Coherence or BooleanFragments",
        a, b, mesh->name);
  TRY(narrow(mesh, &contact->faces, chosen));
  if (chosen->count == 0)
    return fail_at(place,
                   "%s selects none of the faces that the regions \"%s\" and \"%s\" share; leave it out to "
                   "take them all",
                   !contact->faces.where       ? "on="
                   : contact->faces.name_count ? "on= with where="
                                               : "where=",
                   a, b);
  for (int32_t k = 0; k < chosen->count; k++)
    if (mesh->faces[chosen->list[k]].periodic)
      return fail_at(
          place,
          "the regions \"%s\" and \"%s\" meet across a periodic boundary, where a contact is not supported; "
          "shift the periodic cell so that the contact lies inside it",
          a, b);
  return OK;
}

/* Chooses the side that is not reversed of the named faces, where the cells on both sides stay. */
static Status choose_named(const CutPlan *plan, const Selection *selection, Members *chosen) {
  const Mesh *mesh = plan->whole;
  if (selection->name_count == 0)
    return fail_at(selection->place,
                   "the contact has no surface; name its two regions, or a surface with on=");
  SCRATCH bool *forward = NEW(bool, mesh->face_count);
  for (int32_t f = 0; f < mesh->face_count; f++) forward[f] = !mesh->faces[f].reverse;
  *chosen = members_create(mesh, true, forward);
  TRY(narrow(mesh, selection, chosen));
  int32_t count = 0;
  for (int32_t k = 0; k < chosen->count; k++) {
    const int32_t f = chosen->list[k];
    if (mesh->faces[f].periodic)
      return fail_at(selection->place,
                     "on= names faces of a periodic boundary, where a contact is not supported; "
                     "shift the periodic cell so that the contact lies inside it");
    if (!mesh->faces[f].interior)
      return fail_at(
          selection->place,
          "on= names faces on the exterior of %s, but a contact needs cells on both sides; name a surface "
          "inside it, or if two volumes meet there, glue them in Gmsh with Coherence or BooleanFragments",
          mesh->name);
    if (cut_keeps_face(plan, f) && cut_keeps_face(plan, plan->twins[f])) chosen->list[count++] = f;
  }
  if (chosen->count == 0)
    return fail_at(selection->place,
                   "where= selects none of the faces that on= names; leave it out to take them all");
  chosen->count = count;
  if (count > 0) return OK;
  return fail_at(selection->place,
                 "none of the contact's faces has the equation's regions on both sides; add the "
                 "missing region to them, or give the surface a boundary condition in place of the contact");
}

static Status add_contact(CutPlan *plan, const Contact *contact, int index, const bool *filled) {
  if (index >= INT16_MAX)
    return fail_at(contact->faces.place, "an equation can have at most %d contacts; merge some of them",
                   INT16_MAX);
  if (formula_uses(contact->faces.where) & (USES_FIELD | USES_SLOT | USES_SOLUTION))
    return fail_at(contact->faces.place, "contacts are cut into the mesh before any field or result is "
                                         "known; select them by name or position");
  SCOPED(members_free) Members chosen = {0};
  TRY(contact->sides[0].name_count > 0 ? choose_between(plan, contact, filled, &chosen)
                                       : choose_named(plan, &contact->faces, &chosen));
  for (int32_t k = 0; k < chosen.count; k++) {
    Face *face = &plan->faces[chosen.list[k]], *twin = &plan->faces[plan->twins[chosen.list[k]]];
    face->contact = twin->contact = (int16_t)(index + 1);
    face->reverse = false, twin->reverse = true;
  }
  return OK;
}

Status cut_plan_create(const Mesh *whole, const Selection *regions, const Contact *contacts,
                       int contact_count, CutPlan *plan) {
  *plan = (CutPlan){whole, NEW(bool, whole->zone_count), COPY(Face, whole->faces, whole->face_count),
                    .twins = face_twins(whole)};
  SCRATCH bool *filled = NEW(bool, whole->zone_count);
  for (int32_t cell = 0; cell < whole->cell_count; cell++) filled[whole->cell_zones[cell]] = true;
  TRY(mark_regions(whole, regions, filled, plan->kept));
  const Place place = contact_count > 0 ? contacts[0].faces.place : regions->place;
  TRY(periodic_pairs_find(whole, place, &plan->periodic, &plan->periodic_count));
  for (int c = 0; c < contact_count; c++) TRY(add_contact(plan, &contacts[c], c, filled));
  return OK;
}
