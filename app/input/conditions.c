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
  TRY(require_either(element, "value", "total"));
  condition->value_is_total = element_has(element, "total");
  TRY(read_formula(reader, element, "total", MAY_VARY_IN_TIME, &condition->value));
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
  TRY(read_point(reader, element, "", source->start));
  memcpy(source->end, source->start, sizeof source->end);
  TRY(read_point(reader, element, "1", source->end));
  source->weight = formula_constant(reader->problem->pool, 1);
  TRY(read_not_negative(reader, element, "weight", MAY_VARY_IN_SPACE, &source->weight));
  if (source->is_well) source->value = formula_constant(reader->problem->pool, 0);
  TRY(read_formula(reader, element, "value", MAY_VARY, &source->value));
  return read_formula(reader, element, "rate", source->is_well ? MAY_VARY : MAY_USE_U, &source->rate);
}

Status read_point_sources(Reader *reader) {
  Problem *problem = reader->problem;
  Element *root = &reader->root;
  FOR_CHILDREN (child, root)
    if (element_is(child, "point-source") || element_is(child, "well"))
      TRY(read_point_source(reader, child, APPEND(problem->point_sources, problem->point_source_count)));
  return OK;
}
