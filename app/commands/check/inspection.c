#include "app/commands/check/inspection.h"

#include "app/run/summary.h"
#include "app/text/document.h"
#include "mesh/faces.h"
#include "mesh/lineage.h"
#include "mesh/sample/select.h"
#include "mesh/survey/contents.h"

json_t *describe_worst_cell(const WorstCell *worst) {
  return json_pack("{s:o, s:i, s:o}", "value", document_number(worst->value), "element", worst->tag, "at",
                   document_numbers(worst->centre, 3));
}

/* Past the mesh's own groups come the two without a name. */
static Group group_at(const Mesh *mesh, int32_t g) {
  if (g < mesh->group_count) return mesh->groups[g];
  return (Group){.number = -1,
                 .dimension = mesh->facts.dimension - (g != mesh->group_count + UNGROUPED_CELLS)};
}

static const char *list_of(bool is_region) { return is_region ? "regions" : "boundaries"; }

static void describe_groups(const Mesh *mesh, json_t *document) {
  SCOPED(group_sizes_free) GroupSizes sizes = group_sizes(mesh);
  document_set(document, "regions", json_array());
  document_set(document, "boundaries", json_array());
  for (int32_t g = 0; g < mesh->group_count + EXTRA_GROUPS; g++) {
    const Group group = group_at(mesh, g);
    const bool is_region = group_is_region(mesh, &group);
    if (!group.name && sizes.counts[g] == 0) continue;
    json_t *entry = json_pack("{s:o, s:o, s:I, s:o, s:[]}", "name", document_string(group.name), "number",
                              group.number < 0 ? json_null() : json_integer(group.number), "count",
                              (json_int_t)sizes.counts[g], is_region ? "volume" : "area",
                              document_number(sizes.measures[g]), "given");
    document_set(entry, "centre", sizes.counts[g] > 0 ? document_numbers(sizes.centres[g], 3) : json_null());
    if (!is_region) document_set(entry, "interior", json_integer((json_int_t)sizes.interior_counts[g]));
    json_array_append_new(json_object_get(document, list_of(is_region)), entry);
  }
}

static json_t *describe_parts(const Mesh *mesh) {
  SCRATCH Part *parts = mesh_parts(mesh);
  json_t *list = json_array();
  for (const Part *part = parts; part < parts + mesh->facts.part_count; part++)
    json_array_append_new(list, json_pack("{s:I, s:o, s:o, s:o}", "elements", (json_int_t)part->cell_count,
                                          "lower", document_numbers(part->box.lower, 3), "upper",
                                          document_numbers(part->box.upper, 3), "touches",
                                          part->touches < 0 ? json_null() : json_integer(part->touches + 1)));
  return list;
}

static json_t *describe_quality(const Mesh *mesh) {
  const Quality quality = mesh_quality(mesh);
  return json_pack("{s:{s:o, s:o}, s:{s:o, s:o}}", "aspect_ratio", "mean",
                   document_number(quality.mean_aspect), "worst", describe_worst_cell(&quality.aspect),
                   "jacobian_ratio", "mean", document_number(quality.mean_jacobian), "worst",
                   describe_worst_cell(&quality.jacobian));
}

void inspect_mesh(const Mesh *whole, json_t *document) {
  json_t *mesh = summary_of_mesh(whole);
  document_set(mesh, "dropped_nodes", json_integer(whole->facts.unused_nodes));
  document_set(mesh, "dropped_faces", json_integer(whole->facts.unmatched_faces));
  if (*whole->facts.length_unit) document_set(mesh, "length_unit", json_string(whole->facts.length_unit));
  document_set(document, "mesh", mesh);
  describe_groups(whole, document);
  document_set(document, "parts", describe_parts(whole));
  document_set(document, "quality", describe_quality(whole));
}

/* One thing that the problem lays on some cells or faces. */
typedef struct {
  const Mesh *mesh;
  const char *equation; /* its name; null if it has none, and for what all equations share */
  const char *kind;
  int line;
} Given;

static json_t *describe_given(const Given *given, double count) {
  json_t *entry =
      json_pack("{s:s, s:i, s:I}", "kind", given->kind, "line", given->line, "count", (json_int_t)count);
  if (given->equation) document_set(entry, "equation", document_string(given->equation));
  return entry;
}

/* The nameless boundary holds the exterior faces of the whole mesh that are in no group. A cut mesh has more
 * such faces, at contacts and where its regions end. */
static bool is_listed_face(const Mesh *mesh, int32_t index) {
  const Face *face = &mesh->faces[index];
  const Mesh *root = mesh_root(mesh);
  if (mesh->zones[face->zone].group_count > 0) return true;
  const int32_t same = face_find(root, mesh_cell_in(mesh, face->cell, root), face->side);
  return same >= 0 && !root->faces[same].interior;
}

/* The document's lists hold the groups in order, and end with the nameless one if they have it. */
static void note_given(const Given *given, const Members *chosen, const Communicator *comm,
                       json_t *document) {
  const Mesh *mesh = given->mesh;
  const int32_t group_count = mesh->group_count + EXTRA_GROUPS;
  SCRATCH double *counts = NEW(double, group_count + 1); /* by group, and then of them all */
  for (int32_t k = 0; k < chosen->count; k++) {
    const int32_t member = chosen->list[k];
    if (!mesh->cell_owned[chosen->faces ? mesh->faces[member].cell : member]) continue;
    if (!chosen->faces || is_listed_face(mesh, member)) groups_add(mesh, chosen->faces, member, 1, counts);
    counts[group_count]++;
  }
  comm_sum(comm, counts, group_count + 1);

  size_t places[2] = {0};
  for (int32_t g = 0; g < group_count; g++) {
    const Group group = group_at(mesh, g);
    const bool is_region = group_is_region(mesh, &group);
    json_t *entry = json_array_get(json_object_get(document, list_of(is_region)), places[is_region]++);
    if (entry && counts[g] > 0)
      json_array_append_new(json_object_get(entry, "given"), describe_given(given, counts[g]));
  }
  json_t *selections = json_object_get(document, "selections");
  if (!selections) return;
  json_t *entry = describe_given(given, counts[group_count]);
  document_set(entry, "of", json_string(chosen->faces ? "faces" : "cells"));
  json_array_append_new(selections, entry);
}

static Status inspect_selection(Given given, Selector *selector, const Selection *selection,
                                const Communicator *comm, json_t *document) {
  SCOPED(members_free) Members chosen = {0};
  TRY(selector_choose(selector, selection, comm, &chosen));
  given.line = selection->place.line;
  note_given(&given, &chosen, comm, document);
  return OK;
}

static Status inspect_equation(const Model *model, json_t *document) {
  const Equation *equation = model->equation;
  const Mesh *mesh = model->mesh;
  Selector *selector = model->media->selector;
  Given given = {mesh, problem_names_equations(model->problem) ? equation->name : NULL, .kind = "material"};
  for (int m = 0; m < equation->material_count; m++)
    TRY(inspect_selection(given, selector, &equation->materials[m].cells, model->comm, document));
  for (int c = 0; c < equation->condition_count; c++) {
    given.kind = CONDITION_NAMES[equation->conditions[c].kind];
    TRY(inspect_selection(given, selector, &equation->conditions[c].selection, model->comm, document));
  }
  for (int c = 0; c < equation->contact_count; c++) {
    SCOPED(members_free) Members faces = {.faces = true};
    for (int32_t f = 0; f < mesh->face_count; f++)
      if (mesh->faces[f].contact == c + 1 && !mesh->faces[f].reverse) *APPEND(faces.list, faces.count) = f;
    given.kind = "contact", given.line = equation->contacts[c].faces.place.line;
    note_given(&given, &faces, model->comm, document);
  }
  return OK;
}

Status inspect_selections(const Case *opened, json_t *document) {
  const Problem *problem = opened->problem;
  const System *system = &opened->system;
  if (problem_names_equations(problem) || problem_cuts_mesh(problem))
    document_set(document, "selections", json_array());
  for (int e = 0; e < system->count; e++) TRY(inspect_equation(&system->unknowns[e].model, document));

  const State uncut = {opened->mesh, problem->time.start, .fields = system->fields, .slots = system->slots};
  SCOPED(selector_destroy) Selector *selector = selector_create(&uncut);
  const Given periodic = {opened->mesh, .kind = "periodic"};
  for (int p = 0; p < problem->periodicity_count; p++) {
    TRY(inspect_selection(periodic, selector, &problem->periodicities[p].on, system->comm, document));
    TRY(inspect_selection(periodic, selector, &problem->periodicities[p].with, system->comm, document));
  }
  return OK;
}
