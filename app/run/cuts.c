#include "app/run/cuts.h"

#include "common/memory.h"
#include "mesh/partition/cut.h"
#include "mesh/partition/distribute.h"

#include <string.h>

/* What one mesh is cut to. */
typedef struct {
  const Selection *regions;
  int contact_count;
  const Contact *contacts;
} Recipe;

bool problem_cuts_mesh(const Problem *problem) {
  bool found = false;
  for (int e = 0; e < problem->equation_count; e++) found |= equation_cuts_mesh(&problem->equations[e]);
  return found;
}

static bool selects_same(const Selection *a, const Selection *b) {
  bool is_same = a->name_count == b->name_count && a->where == b->where;
  for (int i = 0; is_same && i < a->name_count; i++) is_same = strcmp(a->names[i], b->names[i]) == 0;
  return is_same;
}

static bool cuts_same(Recipe a, Recipe b) {
  bool is_same = selects_same(a.regions, b.regions) && a.contact_count == b.contact_count;
  for (int c = 0; is_same && c < a.contact_count; c++)
    is_same = selects_same(&a.contacts[c].faces, &b.contacts[c].faces) &&
              selects_same(&a.contacts[c].sides[0], &b.contacts[c].sides[0]) &&
              selects_same(&a.contacts[c].sides[1], &b.contacts[c].sides[1]);
  return is_same;
}

/* The index of a recipe in a list, to which it is added if new. */
static int find_recipe(Recipe *list, int *count, Recipe recipe) {
  if (recipe.regions->name_count == 0 && recipe.contact_count == 0) return UNCUT;
  for (int k = 0; k < *count; k++)
    if (cuts_same(list[k], recipe)) return k;
  list[*count] = recipe;
  return (*count)++;
}

Status cuts_distribute(const Problem *problem, Mesh **whole, const Communicator *comm, Mesh **part,
                       Cuts *cuts) {
  SCRATCH Recipe *recipes = NEW(Recipe, problem->equation_count + 1);
  SCRATCH Contact *all_contacts = NULL;
  int contact_count = 0;
  cuts->of_equations = NEW(int, problem->equation_count);
  for (int e = 0; e < problem->equation_count; e++) {
    const Equation *one = &problem->equations[e];
    const int known = cuts->count;
    cuts->of_equations[e] =
        find_recipe(recipes, &cuts->count, (Recipe){&one->regions, one->contact_count, one->contacts});
    for (int c = 0; c < one->contact_count && cuts->count > known; c++)
      *APPEND(all_contacts, contact_count) = one->contacts[c];
  }
  const Selection everywhere = {.place = {problem->path, 0}};
  cuts->of_files = find_recipe(recipes, &cuts->count, (Recipe){&everywhere, contact_count, all_contacts});
  cuts->meshes = NEW(Mesh *, cuts->count);

  double downwind[3] = {0};
  Status status = OK;
  if (*whole) mesh_downwind(*whole, problem, downwind);
  if (*whole && cuts->count > 0) mesh_add_interfaces(*whole);
  for (int k = 0; *whole && k < cuts->count && !status; k++)
    status =
        mesh_cut(*whole, recipes[k].regions, recipes[k].contacts, recipes[k].contact_count, &cuts->meshes[k]);
  TRY(comm_agree(comm, status));
  return mesh_distribute_with_cuts(whole, cuts->meshes, cuts->count, downwind, comm, part);
}

void cuts_free(Cuts *cuts) {
  for (int k = 0; k < cuts->count && cuts->meshes; k++) mesh_destroy(&cuts->meshes[k]);
  FREE(cuts->meshes, cuts->of_equations);
}
