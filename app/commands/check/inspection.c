#include "app/commands/check/inspection.h"

#include "app/run/summary.h"
#include "app/text/document.h"
#include "mesh/sample/select.h"
#include "mesh/survey/contents.h"
#include "physics/fluid.h"
#include "physics/transport.h"

static json_t *describe_worst_cell(const WorstCell *worst) {
  return json_pack("{s:o, s:i, s:o}", "value", document_number(worst->value), "element", worst->tag, "at",
                   document_numbers(worst->centre, 3));
}

/* Past the mesh's own groups come the two without a name. */
static Group group_at(const Mesh *mesh, int32_t g) {
  if (g < mesh->group_count) return mesh->groups[g];
  return (Group){.number = -1, .dimension = g == mesh->group_count + UNGROUPED_CELLS ? 3 : 2};
}

static const char *list_of(Group group) { return group.dimension == 3 ? "regions" : "boundaries"; }

static void describe_groups(const Mesh *mesh, json_t *document) {
  SCOPED(group_sizes_free) GroupSizes sizes = group_sizes(mesh);
  document_set(document, "regions", json_array());
  document_set(document, "boundaries", json_array());
  for (int32_t g = 0; g < mesh->group_count + EXTRA_GROUPS; g++) {
    const Group group = group_at(mesh, g);
    if (!group.name && sizes.counts[g] == 0) continue;
    json_t *entry = json_pack("{s:o, s:o, s:I, s:o, s:[]}", "name", document_string(group.name), "number",
                              group.number < 0 ? json_null() : json_integer(group.number), "count",
                              (json_int_t)sizes.counts[g], group.dimension == 3 ? "volume" : "area",
                              document_number(sizes.measures[g]), "given");
    if (group.dimension == 2)
      document_set(entry, "interior", json_integer((json_int_t)sizes.interior_counts[g]));
    json_array_append_new(json_object_get(document, list_of(group)), entry);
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
  document_set(document, "mesh", mesh);
  describe_groups(whole, document);
  document_set(document, "parts", describe_parts(whole));
  document_set(document, "quality", describe_quality(whole));
}

/* `counts` is by group. Lists hold the groups in order, and end with the nameless one if they have it. */
static void note_given(const Mesh *mesh, const double *counts, const char *kind, int line, json_t *document) {
  size_t places[2] = {0};
  for (int32_t g = 0; g < mesh->group_count + EXTRA_GROUPS; g++) {
    const Group group = group_at(mesh, g);
    json_t *entry = json_array_get(json_object_get(document, list_of(group)), places[group.dimension - 2]++);
    if (entry && counts[g] > 0)
      json_array_append_new(
          json_object_get(entry, "given"),
          json_pack("{s:s, s:i, s:I}", "kind", kind, "line", line, "count", (json_int_t)counts[g]));
  }
}

static Status inspect_selection(const Case *opened, const Selection *selection, const char *kind,
                                json_t *document) {
  const Mesh *mesh = opened->mesh;
  const bool faces = selection->faces;
  SCOPED(members_free) Members chosen = {0};
  TRY(selector_choose(opened->media->selector, selection, &opened->comm, &chosen));
  SCRATCH double *counts = NEW(double, mesh->group_count + EXTRA_GROUPS);
  for (int32_t k = 0; k < chosen.count; k++) {
    const int32_t member = chosen.list[k];
    if (mesh->cell_owned[faces ? mesh->faces[member].cell : member])
      groups_add(mesh, faces, member, 1, counts);
  }
  comm_sum(&opened->comm, counts, mesh->group_count + EXTRA_GROUPS);
  note_given(mesh, counts, kind, selection->place.line, document);
  return OK;
}

Status inspect_selections(const Case *opened, json_t *document) {
  const Problem *problem = opened->problem;
  for (int m = 0; m < problem->material_count; m++)
    TRY(inspect_selection(opened, &problem->materials[m].cells, "material", document));
  for (const Condition *c = problem->conditions; c < problem->conditions + problem->condition_count; c++)
    TRY(inspect_selection(opened, &c->selection, CONDITION_NAMES[c->kind], document));
  for (int p = 0; p < problem->periodicity_count; p++) {
    TRY(inspect_selection(opened, &problem->periodicities[p].on, "periodic", document));
    TRY(inspect_selection(opened, &problem->periodicities[p].with, "periodic", document));
  }
  return OK;
}

void inspect_flow(const Model *model, const State *state, json_t *document) {
  if (!model->fluid->moves) return;
  const PecletNumbers peclet = transport_peclet(model, state);
  const char *advice = peclet_advice(&peclet, model->problem->stabilization);
  document_set(document, "peclet",
               json_pack("{s:o, s:o, s:s}", "worst", describe_worst_cell(&peclet.largest), "share_above_one",
                         document_number(peclet.share_above_one), "advice", advice));

  const Divergence divergence = transport_divergence(model, state);
  document_set(document, "divergence",
               json_pack("{s:o, s:o, s:o, s:o}", "stray", document_number(divergence.stray), "throughput",
                         document_number(divergence.throughput), "relative",
                         document_number(divergence.relative), "worst",
                         describe_worst_cell(&divergence.largest)));
}
