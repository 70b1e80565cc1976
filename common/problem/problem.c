#include "common/problem/problem.h"

#include "common/memory.h"

const char *const MEMORY_NAMES[] = {"auto", "buffers", "mapped", "svm-coarse", "svm-fine", "svm", NULL};
const char *const SITE_NAMES[] = {"auto", "host", "device", NULL};
const char *const PRECISION_NAMES[] = {"double", "single", NULL};
const char *const STABILIZATION_NAMES[] = {"supg", "none", "bounded", NULL};
const char *const SCHEME_NAMES[] = {"bdf2", "euler", "crank-nicolson", NULL};
const char *const CONDITION_NAMES[] = {"fixed", "flux", "transfer", "inflow", NULL};
const char *const RESULT_NAMES[] = {"probe", "integral", "average", "minimum", "maximum",
                                    "flow",  "error",    "derived", NULL};

static void strings_free(char **strings, int count) {
  for (int i = 0; i < count; i++) free(strings[i]);
  free(strings);
}

static void selection_free(Selection *selection) {
  strings_free(selection->names, selection->name_count);
  free(selection->from);
}

static void mesh_spec_free(MeshSpec *mesh) {
  free(mesh->path);
  for (int i = 0; i < mesh->passed_count; i++) free(mesh->passed[i].name);
  free(mesh->passed);
  for (int i = 0; i < mesh->layer_count; i++) free(mesh->layers[i].name);
  free(mesh->layers);
}

static void definitions_free(Problem *problem) {
  for (int i = 0; i < problem->parameter_count; i++) {
    FREE(problem->parameters[i].name, problem->parameters[i].text);
  }
  free(problem->parameters);
  for (int i = 0; i < problem->table_count; i++) {
    table_free(problem->tables[i]);
    free(problem->tables[i]);
  }
  free(problem->tables);
  for (int i = 0; i < problem->field_count; i++) {
    FREE(problem->fields[i].name, problem->fields[i].view, problem->fields[i].path);
    problem_destroy(&problem->fields[i].problem);
  }
  free(problem->fields);
}

static void physics_free(Problem *problem) {
  for (int i = 0; i < problem->material_count; i++) selection_free(&problem->materials[i].cells);
  free(problem->materials);
  for (int i = 0; i < problem->condition_count; i++) selection_free(&problem->conditions[i].selection);
  free(problem->conditions);
  for (int i = 0; i < problem->periodicity_count; i++) {
    selection_free(&problem->periodicities[i].on);
    selection_free(&problem->periodicities[i].with);
  }
  free(problem->periodicities);
  for (int i = 0; i < problem->point_source_count; i++) free(problem->point_sources[i].name);
  free(problem->point_sources);
}

static void results_free(Problem *problem) {
  for (int i = 0; i < problem->result_count; i++) {
    free(problem->results[i].name);
    selection_free(&problem->results[i].selection);
  }
  free(problem->results);

  free(problem->expectations);
  for (int i = 0; i < problem->output_count; i++) free(problem->outputs[i].path);
  free(problem->outputs);
}

void problem_destroy(Problem **problem) {
  SCRATCH Problem *old = TAKE(*problem);
  if (!old) return;
  mesh_spec_free(&old->mesh);
  definitions_free(old);
  physics_free(old);
  results_free(old);
  formula_pool_destroy(&old->pool);
  strings_free(old->inputs, old->input_count);
  FREE(old->solver.options, old->device_text, old->path, old->title, old->text);
}
