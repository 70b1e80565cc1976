/* Reads <boundaries>, <point-source> and <well>. */
#include "app/input/reader.h"

#include <string.h>

static Status read_condition(Reader *reader, Element *element, Condition *condition) {
  const unsigned on_faces = MAY_USE_U | USES_NORMAL;
  condition->kind = word_index(element->name, CONDITION_NAMES);
  TRY(read_selection(reader, element, true, &condition->selection));
  if (condition->kind == CONDITION_FIXED)
    return read_formula(reader, element, "value", MAY_VARY | (condition->selection.faces ? USES_NORMAL : 0),
                        &condition->value);
  if (condition->kind == CONDITION_TRANSFER) {
    TRY(read_not_negative(reader, element, "coefficient", on_faces, &condition->coefficient));
    return read_formula(reader, element, "ambient", on_faces, &condition->value);
  }
  TRY(read_total(reader, element, MAY_VARY | USES_NORMAL, &condition->value, &condition->sharing));
  return read_formula(reader, element, "value", on_faces, &condition->value);
}

static Status read_periodicity(Reader *reader, Element *element, Periodicity *periodicity) {
  TRY(read_selection(reader, element, true, &periodicity->on));
  periodicity->with = (Selection){.place = element->place, .faces = true, .where = periodicity->on.where};
  return read_names(element, "with", &periodicity->with);
}

Status read_boundaries(Reader *reader) {
  Problem *problem = reader->problem;
  const Element *section = element_child(&reader->root, "boundaries");
  FOR_CHILDREN (child, section) {
    if (element_is(child, "periodic"))
      TRY(read_periodicity(reader, child, APPEND(problem->periodicities, problem->periodicity_count)));
    else
      TRY(read_condition(reader, child, APPEND(problem->conditions, problem->condition_count)));
  }
  return OK;
}

static Status read_point_source(Reader *reader, Element *element, PointSource *source) {
  const int number = reader->problem->point_source_count;
  SCRATCH char *made_up = text_format("%s %d", element->name, number);
  source->place = element->place;
  source->name = element_take_copy(element, "name", made_up);
  source->is_well = element_is(element, "well");
  TRY(symbol_add(reader, SYMBOL_SOURCE, source->name, element, number - 1));
  if (source->is_well) source->value = formula_constant(reader->problem->pool, 0);
  TRY(read_formula(reader, element, "value", MAY_VARY, &source->value));
  if (!element_has(element, "rate")) {
    if (element_has(element, "name") && element->attribute_count == 1 + element_has(element, "value"))
      return OK;
    return fail_at(element->place, "<well> needs the attribute \"rate\"; only one that has just a name and a "
                                   "value takes its place and rate from the flow of a <velocity from>");
  }
  TRY(read_point(reader, element, "", source->start));
  memcpy(source->end, source->start, sizeof source->end);
  TRY(read_point(reader, element, "1", source->end));
  source->weight = formula_constant(reader->problem->pool, 1);
  TRY(read_not_negative(reader, element, "weight", MAY_VARY_IN_SPACE, &source->weight));
  return read_formula(reader, element, "rate", source->is_well ? MAY_VARY : MAY_USE_U, &source->rate);
}

static PointSource *source_named(const Reader *reader, const char *name) {
  const Symbol *symbol = symbol_find(reader, SYMBOL_SOURCE, name);
  return symbol ? &reader->problem->point_sources[symbol->index] : NULL;
}

/* Makes a well of one of a flow's point sources, unless a <well> of its name has a rate of its own. Where
 * something else has that name, the field's name is put before it. */
static Status adopt_well(Reader *reader, const Material *material, int index, NameList *names) {
  Problem *problem = reader->problem;
  const FieldSpec *field = &problem->fields[material->flow.field];
  const PointSource *origin = &field->problem->point_sources[index];
  SCRATCH char *name = text_format("%s", origin->name);
  PointSource *well = NULL;
  while ((well = source_named(reader, name)) && (!well->is_well || well->flow.is_given)) {
    SCRATCH char *taken = name;
    name = text_format("%s_%s", field->name, taken);
  }
  name_list_add(names, "%s", name);
  if (well && well->rate) return OK;
  if (!well) {
    well = APPEND(problem->point_sources, problem->point_source_count);
    *well = (PointSource){material->velocity->place, TAKE(name), .is_well = true,
                          .value = formula_constant(problem->pool, 0)};
    TRY(symbol_add(reader, SYMBOL_SOURCE, well->name, &reader->root, problem->point_source_count - 1));
  }
  memcpy(well->start, origin->start, sizeof well->start);
  memcpy(well->end, origin->end, sizeof well->end);
  well->flow = material->flow, well->flow_source = index;
  return OK;
}

static Status adopt_wells(Reader *reader) {
  const Problem *problem = reader->problem;
  SCRATCH bool *is_taken = NEW(bool, problem->field_count);
  SCOPED(name_list_free) NameList names = {0};
  for (const Material *material = problem->materials;
       material != problem->materials + problem->material_count; material++) {
    if (!material->flow.is_given || is_taken[material->flow.field]) continue;
    is_taken[material->flow.field] = true;
    const Problem *flow = problem->fields[material->flow.field].problem;
    for (int s = 0; s < flow->point_source_count; s++)
      if (!flow->point_sources[s].is_well) TRY(adopt_well(reader, material, s, &names));
  }
  for (int s = 0; s < problem->point_source_count; s++) {
    const PointSource *well = &problem->point_sources[s];
    if (!well->rate && !well->flow.is_given)
      return fail_unknown(well->place, well->name, &names,
                          "<well> needs the attribute \"rate\", since no flow of a <velocity from> has a "
                          "<point-source> named \"%s\"",
                          well->name);
  }
  return OK;
}

Status read_point_sources(Reader *reader) {
  Problem *problem = reader->problem;
  Element *root = &reader->root;
  FOR_CHILDREN (child, root)
    if (element_is(child, "point-source") || element_is(child, "well"))
      TRY(read_point_source(reader, child, APPEND(problem->point_sources, problem->point_source_count)));
  return adopt_wells(reader);
}
