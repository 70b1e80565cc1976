/* Reads <results>. */
#include "app/input/reader.h"

#include "common/formula/operations.h"

Status declare_results(Reader *reader) {
  Problem *problem = reader->problem;
  const Element *section = element_child(&reader->root, "results");
  FOR_CHILDREN (child, section) {
    if (element_is(child, "expect")) continue;
    Result *result = APPEND(problem->results, problem->result_count);
    *result = (Result){.place = child->place,
                       .name = element_take_copy(child, "name", NULL),
                       .kind = word_index(child->name, RESULT_NAMES),
                       .selection.place = child->place,
                       .well = -1};
    TRY(symbol_add(reader, SYMBOL_RESULT, result->name, child, problem->result_count - 1));
  }
  problem->slot_count = problem->result_count;
  return OK;
}

static Status read_well(Reader *reader, Element *element, Result *result) {
  const Problem *problem = reader->problem;
  const char *name = element_take(element, "well");
  const Symbol *symbol = symbol_find(reader, SYMBOL_SOURCE, name);
  if (symbol && problem->point_sources[symbol->index].is_well) {
    result->well = symbol->index;
    return OK;
  }
  SCOPED(name_list_free) NameList choices = {0};
  for (int i = 0; i < problem->point_source_count; i++)
    if (problem->point_sources[i].is_well) name_list_add(&choices, "%s", problem->point_sources[i].name);
  return fail_unknown(element_place(element, "well"), name, &choices, "no <well> is named \"%s\"", name);
}

static Status read_toward(Reader *reader, Element *element, Selection *selection) {
  const char *text = element_take(element, "toward");
  if (!text) return OK;
  if (selection->from)
    return fail_attribute(element, "toward",
                          "\"from\" already says which side the flow leaves; keep one of them");
  SCOPED(name_list_free) NameList parts = name_list_split(text, ",");
  bool is_valid = parts.count == 3;
  for (int d = 0; d < 3 && is_valid; d++) {
    const Formula *part = NULL;
    TRY(formula_parse(&reader->vocabulary, parts.names[d], element_place(element, "toward"), &part));
    is_valid = formula_is_number(part) && isfinite(formula_number(part));
    if (is_valid) selection->toward[d] = formula_number(part);
  }
  if (is_valid && selection_has_toward(selection)) return OK;
  return fail_attribute(element, "toward", "a direction is three constants, not all zero, as in \"1, 0, 0\"");
}

static Status read_location(Reader *reader, Element *element, Result *result) {
  if (result->kind == RESULT_PROBE) return read_point(reader, element, "", result->point);
  if (element_has(element, "well")) return read_well(reader, element, result);
  TRY(read_choice(element, "part", FLOW_PART_NAMES, (int *)&result->part));
  TRY(read_selection(reader, element, result->kind == RESULT_FLOW, &result->selection));
  return read_toward(reader, element, &result->selection);
}

static Status read_over(Reader *reader, Element *element, Result *result) {
  TRY(read_choice(element, "over", OVER_NAMES, (int *)&result->over));
  if (reader->problem->time.transient) return OK;
  if (result->over == OVER_INTEGRAL)
    return fail_attribute(element, "over",
                          "a steady problem has no time to integrate over; add <time>, or remove this");
  result->over = OVER_FINAL; /* a steady value is its own least and greatest */
  return OK;
}

static Status read_result(Reader *reader, Element *element, int index) {
  Result *result = &reader->problem->results[index];
  TRY(read_over(reader, element, result));
  TRY(read_location(reader, element, result));
  result->value = formula_variable(reader->problem->pool, VAR_U);
  result->weight = formula_literal(reader->problem->pool, 1);
  if (result->kind == RESULT_ERROR) {
    TRY(read_choice(element, "norm", NORM_NAMES, (int *)&result->norm));
    return read_formula(reader, element, "exact", MAY_VARY, &result->value);
  }
  const bool derived = result->kind == RESULT_DERIVED;
  const unsigned allowed =
      derived ? MAY_VARY_IN_TIME : MAY_USE_U | USES_GRADIENT | (result->selection.faces ? USES_NORMAL : 0);
  reader->visible_results = derived ? index : 0;
  TRY(read_formula(reader, element, "value", allowed, &result->value));
  reader->visible_results = 0;
  return read_formula(reader, element, "weight", allowed, &result->weight);
}

static Status read_bounds(Reader *reader, Element *element, Expectation *expectation) {
  if (element_has(element, "value") && element_has(element, "tolerance")) {
    TRY(read_formula(reader, element, "value", MAY_VARY_IN_TIME, &expectation->value));
    return read_not_negative(reader, element, "tolerance", MAY_VARY_IN_TIME, &expectation->tolerance);
  }
  TRY(read_formula(reader, element, "min", MAY_VARY_IN_TIME, &expectation->minimum));
  TRY(read_formula(reader, element, "max", MAY_VARY_IN_TIME, &expectation->maximum));
  if (expectation->minimum || expectation->maximum) return OK;
  return fail_at(element->place,
                 "<expect> needs both \"value\" and \"tolerance\", or else \"min\" or \"max\"");
}

static Status read_expectation(Reader *reader, Element *element, Expectation *expectation) {
  const Problem *problem = reader->problem;
  const char *name = element_take(element, "result");
  const Symbol *symbol = symbol_find(reader, SYMBOL_RESULT, name);
  if (!symbol) {
    SCOPED(name_list_free) NameList choices = {0};
    for (int i = 0; i < problem->result_count; i++) name_list_add(&choices, "%s", problem->results[i].name);
    return fail_unknown(element_place(element, "result"), name, &choices, "no result is named \"%s\"", name);
  }
  expectation->place = element->place;
  expectation->result = reader->expected_result = symbol->index;
  reader->visible_results = problem->result_count;
  Status status = read_bounds(reader, element, expectation);
  reader->visible_results = 0;
  reader->expected_result = -1;
  return status;
}

Status read_results(Reader *reader) {
  Problem *problem = reader->problem;
  const Element *section = element_child(&reader->root, "results");
  int index = 0;
  FOR_CHILDREN (child, section) {
    if (element_is(child, "expect"))
      TRY(read_expectation(reader, child, APPEND(problem->expectations, problem->expectation_count)));
    else
      TRY(read_result(reader, child, index++));
  }
  return OK;
}
