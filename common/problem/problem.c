#include "common/problem/problem.h"

#include "common/memory.h"
#include "common/text.h"

const char *const GEOMETRY_NAMES[] = {"line", "plane", "axisymmetric", NULL};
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
  FREE(mesh->path, mesh->regions);
  for (int i = 0; i < mesh->passed_count; i++) free(mesh->passed[i].name);
  free(mesh->passed);
  for (int i = 0; i < mesh->layer_count; i++) free(mesh->layers[i].name);
  free(mesh->layers);
}

static void definitions_free(Problem *problem) {
  for (int i = 0; i < problem->parameter_count; i++)
    FREE(problem->parameters[i].name, problem->parameters[i].text);
  free(problem->parameters);
  for (int i = 0; i < problem->table_count; i++) {
    table_free(problem->tables[i]);
    free(problem->tables[i]);
  }
  free(problem->tables);
  for (int i = 0; i < problem->field_count; i++) {
    FREE(problem->fields[i].name, problem->fields[i].view, problem->fields[i].path);
    name_list_free(&problem->fields[i].pieces);
    selection_free(&problem->fields[i].openings);
    problem_destroy(&problem->fields[i].problem);
  }
  free(problem->fields);
}

static void equation_free(Equation *equation) {
  selection_free(&equation->regions);
  for (int i = 0; i < equation->material_count; i++) selection_free(&equation->materials[i].cells);
  for (int i = 0; i < equation->condition_count; i++) selection_free(&equation->conditions[i].selection);
  for (int i = 0; i < equation->contact_count; i++) {
    selection_free(&equation->contacts[i].faces);
    for (int side = 0; side < 2; side++) selection_free(&equation->contacts[i].sides[side]);
  }
  for (int i = 0; i < equation->point_source_count; i++) free(equation->point_sources[i].name);
  FREE(equation->name, equation->unit, equation->materials, equation->conditions, equation->contacts,
       equation->point_sources);
}

static void physics_free(Problem *problem) {
  for (int i = 0; i < problem->equation_count; i++) equation_free(&problem->equations[i]);
  for (int i = 0; i < problem->periodicity_count; i++) {
    selection_free(&problem->periodicities[i].on);
    selection_free(&problem->periodicities[i].with);
  }
  FREE(problem->equations, problem->periodicities);
}

static void results_free(Problem *problem) {
  for (int i = 0; i < problem->result_count; i++) {
    FREE(problem->results[i].name, problem->results[i].unit);
    selection_free(&problem->results[i].selection);
  }
  FREE(problem->results, problem->expectations);
  for (Output *output = problem->outputs; output != problem->outputs + problem->output_count; output++) {
    for (int a = 0; a < output->array_count; a++) free(output->arrays[a].name);
    FREE(output->path, output->shown.name, output->arrays);
  }
  FREE(problem->outputs, problem->output_times);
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
  FREE(old->unit, old->length_unit, old->time_unit);
}

char *equation_subject(const Problem *problem, const Equation *equation) {
  if (!problem_names_equations(problem)) return text_format("%s", problem->path);
  return text_format("%s:%d: the equation \"%s\"", problem->path, equation->place.line, equation->name);
}

const Equation *field_equation(const Problem *problem, int field) {
  if (field >= problem->field_count) return &problem->equations[field_unknown(problem, field)];
  const FieldSpec *spec = &problem->fields[field];
  return spec->problem ? &spec->problem->equations[spec->equation] : NULL;
}

const char *field_name(const Problem *problem, int field) {
  return field < problem->field_count ? problem->fields[field].name : field_equation(problem, field)->name;
}

const Formula *field_formula(const Problem *problem, FormulaPool *pool, FieldTerm term) {
  return (term.field < problem->field_count ? formula_field : formula_unknown)(pool, term);
}
