#include "common/inventory.h"

#include "common/file.h"
#include "common/memory.h"

#include <string.h>
#include <xxhash.h>

typedef struct {
  int count;
  const Formula **formulas;
} List;

static void add(List *list, const Formula *formula) { *APPEND(list->formulas, list->count) = formula; }

static void add_coefficients(List *list, const Coefficient *coefficients, int count) {
  for (int i = 0; i < count; i++) add(list, coefficients[i].formula);
}

static void add_material(List *list, const Material *material) {
  add(list, material->capacity.formula);
  add(list, material->reaction.formula);
  add(list, material->source.formula);
  for (int d = 0; d < 3; d++) add_coefficients(list, material->diffusivity[d], 3);
  add_coefficients(list, material->velocity, 3);
  add_coefficients(list, material->dispersivity, 3);
  for (int a = 0; a < FORM_SIZE; a++) add_coefficients(list, material->terms[a], FORM_SIZE);
  add_coefficients(list, material->loads, FORM_SIZE);
}

const Formula **problem_equation_formulas(const Problem *problem, int *count) {
  List list = {0};
  for (int m = 0; m < problem->material_count; m++) add_material(&list, &problem->materials[m]);
  for (int c = 0; c < problem->condition_count; c++) {
    add(&list, problem->conditions[c].value);
    add(&list, problem->conditions[c].coefficient);
  }
  for (int s = 0; s < problem->point_source_count; s++) {
    add(&list, problem->point_sources[s].rate);
    add(&list, problem->point_sources[s].value);
    add(&list, problem->point_sources[s].weight);
  }
  *count = list.count;
  return list.formulas;
}

static void mix(uint64_t *hash, const void *bytes, size_t size) {
  *hash = XXH3_64bits_withSeed(bytes, size, *hash);
}

#define MIX_NUMBERS(hash, ...) mix(hash, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}))

static void mix_text(uint64_t *hash, const char *text) {
  mix(hash, text ? text : "", text ? strlen(text) : 0);
}

static void mix_table(uint64_t *hash, const Table *table) {
  MIX_NUMBERS(hash, table->stepped);
  for (int a = 0; a < table->dimension; a++) mix(hash, table->axes[a], table->counts[a] * sizeof(double));
  mix(hash, table->values, (size_t)table->counts[0] * table->counts[1] * sizeof(double));
}

/* A formula counts by its leaves and by how its operations join them. */
static void mix_formula(uint64_t *hash, const Formula *formula) {
  int count = 0;
  SCRATCH const Formula **nodes = formula ? formula_nodes(&formula, 1, &count) : NULL;
  SCRATCH uint64_t *hashes = NEW(uint64_t, formula ? formula->id + 1 : 0);
  for (int k = 0; k < count; k++) {
    const Formula *node = nodes[k];
    uint64_t *own = &hashes[node->id];
    MIX_NUMBERS(own, node->operation);
    if (node->operation == OP_LITERAL || node->operation == OP_CONSTANT) MIX_NUMBERS(own, node->number);
    if (node->operation == OP_VARIABLE) MIX_NUMBERS(own, node->variable);
    if (node->operation == OP_FIELD)
      MIX_NUMBERS(own, node->field.field, node->field.component, node->field.derivative);
    if (node->operation == OP_TABLE) mix_table(own, node->lookup.table);
    for (int a = 0; a < 3; a++)
      mix(own, node->arguments[a] ? &hashes[node->arguments[a]->id] : &(uint64_t){0}, sizeof *own);
  }
  mix(hash, formula ? &hashes[formula->id] : &(uint64_t){0}, sizeof *hash);
}

static void mix_selection(uint64_t *hash, const Selection *selection) {
  MIX_NUMBERS(hash, selection->faces, selection->name_count);
  for (int i = 0; i < selection->name_count; i++) mix_text(hash, selection->names[i]);
  mix_text(hash, selection->from);
  mix_formula(hash, selection->where);
}

static void mix_file(uint64_t *hash, const char *path) {
  SCRATCH char *bytes = NULL;
  size_t size = 0;
  SCRATCH Failure *unreadable = file_read(path, SIZE_MAX / 2, &bytes, &size);
  if (!unreadable) mix(hash, bytes, size);
}

static void mix_field(uint64_t *hash, const FieldSpec *field) {
  mix_text(hash, field->view);
  if (field->path) mix_file(hash, field->path);
  if (!field->problem) return;
  const uint64_t inner = problem_fingerprint(field->problem);
  const MeshSpec *mesh = &field->problem->mesh;
  mix(hash, &inner, sizeof inner);
  MIX_NUMBERS(hash, field->problem->time.end, mesh->order, mesh->divisions[0], mesh->divisions[1],
              mesh->divisions[2]);
  if (mesh->path) mix_file(hash, mesh->path);
}

static uint64_t periodicity_fingerprint(const Problem *problem) {
  uint64_t hash = 0;
  for (int p = 0; p < problem->periodicity_count; p++) {
    mix_selection(&hash, &problem->periodicities[p].on);
    mix_selection(&hash, &problem->periodicities[p].with);
  }
  return hash;
}

static void mix_places(uint64_t *hash, const Problem *problem) {
  for (int m = 0; m < problem->material_count; m++) {
    mix_selection(hash, &problem->materials[m].cells);
    MIX_NUMBERS(hash, problem->materials[m].source_is_total);
  }
  for (int c = 0; c < problem->condition_count; c++) {
    mix_selection(hash, &problem->conditions[c].selection);
    MIX_NUMBERS(hash, problem->conditions[c].kind, problem->conditions[c].value_is_total);
  }
  *hash ^= periodicity_fingerprint(problem);
  for (int s = 0; s < problem->point_source_count; s++) {
    const PointSource *source = &problem->point_sources[s];
    MIX_NUMBERS(hash, source->is_well, source->start[0], source->start[1], source->start[2], source->end[0],
                source->end[1], source->end[2]);
  }
}

uint64_t problem_fingerprint(const Problem *problem) {
  uint64_t hash = 0;
  const TimeSpec *time = &problem->time;
  MIX_NUMBERS(&hash, problem->stabilization, time->start, time->step, time->tolerance, time->scheme,
              problem->output_interval);
  int count;
  SCRATCH const Formula **formulas = problem_equation_formulas(problem, &count);
  for (int i = 0; i < count; i++) mix_formula(&hash, formulas[i]);
  mix_formula(&hash, problem->initial.formula);
  mix_places(&hash, problem);
  for (int f = 0; f < problem->field_count; f++) mix_field(&hash, &problem->fields[f]);
  for (int r = 0; r < problem->result_count; r++) {
    const Result *result = &problem->results[r];
    MIX_NUMBERS(&hash, result->kind, result->well, result->part, result->norm, result->point[0],
                result->point[1], result->point[2]);
    mix_selection(&hash, &result->selection);
    mix_formula(&hash, result->value);
    mix_formula(&hash, result->weight);
  }
  return hash;
}

static uint64_t parameter_fingerprint(const Problem *problem) {
  uint64_t hash = 0;
  for (int p = 0; p < problem->parameter_count; p++) mix_formula(&hash, problem->parameters[p].formula);
  return hash;
}

bool problem_is_same(const Problem *a, const Problem *b) {
  return strcmp(a->path, b->path) == 0 && parameter_fingerprint(a) == parameter_fingerprint(b);
}

bool problem_has_same_periodicity(const Problem *a, const Problem *b) {
  return periodicity_fingerprint(a) == periodicity_fingerprint(b);
}
