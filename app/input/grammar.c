#include "app/input/grammar.h"

#include "app/input/limits.h"
#include "app/input/name_list.h"
#include "common/memory.h"

#include <string.h>

enum { ONE = 1, SOME = 1000, MANY = MAX_XML_ELEMENTS };

const GrammarRule GRAMMAR[] = {
    {"", "problem", ONE, "", "version title"},
    {"problem", "parameter", MANY, "name value", ""},
    {"problem", "table", SOME, "name path", "interpolation"},
    {"problem", "field", SOME, "name", "path problem view pass"},
    {"problem", "mesh", ONE, "", ""},
    {"mesh", "box", ONE, "", "x0 y0 z0 x1 y1 z1 nx ny nz"},
    {"mesh", "file", ONE, "path", "scale pass"},
    {"mesh", "extrude", ONE, "path", "scale pass bottom"},
    {"extrude", "layer", SOME, "top", "name cells grading"},
    {"problem", "compute", ONE, "", "device memory assembly precision"},
    {"problem", "method", ONE, "", "order stabilization"},
    {"problem", "solver", ONE, "", "tolerance options"},
    {"problem", "time", ONE, "end", "start step scheme tolerance"},
    {"problem", "initial", ONE, "value", ""},
    {"problem", "material", MANY, "", "region where"},
    {"material", "capacity", ONE, "value", ""},
    {"material", "reaction", ONE, "value", ""},
    {"material", "diffusivity", ONE, "", "value xx yy zz xy xz yz"},
    {"material", "dispersivity", ONE, "longitudinal", "transverse vertical"},
    {"material", "velocity", ONE, "", "x y z"},
    {"material", "source", ONE, "", "value total"},
    {"material", "term", SOME, "test value", "trial"},
    {"problem", "point-source", MANY, "rate", "name x y z x1 y1 z1 weight"},
    {"problem", "well", MANY, "rate", "name x y z x1 y1 z1 weight value"},
    {"problem", "boundaries", ONE, "", ""},
    {"boundaries", "fixed", MANY, "value", "on from region where"},
    {"boundaries", "flux", MANY, "", "on from where value total"},
    {"boundaries", "transfer", MANY, "coefficient ambient", "on from where"},
    {"boundaries", "inflow", MANY, "value", "on from where"},
    {"boundaries", "periodic", SOME, "on with", "where"},
    {"problem", "results", ONE, "", ""},
    {"results", "probe", MANY, "name", "x y z value over"},
    {"results", "integral", MANY, "name", "value region on from where over"},
    {"results", "average", MANY, "name", "value weight region on from where well over"},
    {"results", "minimum", MANY, "name", "value region on from where over"},
    {"results", "maximum", MANY, "name", "value region on from where over"},
    {"results", "flow", MANY, "name", "on from where well part over"},
    {"results", "error", MANY, "name exact", "norm region where over"},
    {"results", "derived", MANY, "name value", "over"},
    {"results", "expect", MANY, "result", "value tolerance min max"},
    {"problem", "output", ONE, "", "every"},
    {"output", "vtu", SOME, "", "path wedge-order"},
    {"output", "msh", SOME, "", "path"},
    {"output", "line", SOME, "", "path x0 y0 z0 x1 y1 z1 points"},
    {"output", "slice", SOME, "", "path x y z"},
    {"output", "matrix", SOME, "", "path"},
    {"output", "report", SOME, "", "path"},
    {0},
};

static bool has_word(const char *words, const char *word) {
  const size_t length = strlen(word);
  for (const char *at = words; (at = strstr(at, word)); at++)
    if ((at == words || at[-1] == ' ') && (at[length] == ' ' || !at[length])) return true;
  return false;
}

static Status check_attribute(const Element *element, const GrammarRule *rule, int index) {
  const Attribute *attribute = &element->attributes[index];
  const char *name = attribute->name;
  if (!has_word(rule->required, name) && !has_word(rule->optional, name)) {
    SCRATCH char *words = text_format("%s %s", rule->required, rule->optional);
    SCOPED(name_list_free) NameList choices = name_list_split(words, " ");
    return fail_unknown(attribute->place, name, &choices, "<%s> has no attribute \"%s\"", rule->name, name);
  }
  for (int i = 0; i < index; i++)
    if (strcmp(element->attributes[i].name, name) == 0)
      return fail_at(attribute->place, "<%s> has the attribute \"%s\" twice; keep one", rule->name, name);
  if (!*attribute->value && !has_word("title options pass", name))
    return fail_attribute(element, name, "it is empty; give it a value");
  return OK;
}

static Status check_attributes(const Element *element, const GrammarRule *rule) {
  for (int i = 0; i < element->attribute_count; i++) TRY(check_attribute(element, rule, i));
  SCOPED(name_list_free) NameList required = name_list_split(rule->required, " ");
  for (int i = 0; i < required.count; i++)
    if (!element_has(element, required.names[i]))
      return fail_at(element->place, "<%s> needs the attribute \"%s\"", rule->name, required.names[i]);
  return OK;
}

static Status fail_misplaced(const Element *child, const Element *parent) {
  SCOPED(name_list_free) NameList choices = {0};
  for (const GrammarRule *rule = GRAMMAR; rule->name; rule++) {
    if (element_is(child, rule->name) && *rule->parent)
      return fail_at(child->place, "<%s> cannot be inside <%s>; it belongs inside <%s>", child->name,
                     parent->name, rule->parent);
    if (element_is(parent, rule->parent)) name_list_add(&choices, "%s", rule->name);
  }
  return fail_unknown(child->place, child->name, &choices, "unknown element <%s> inside <%s>", child->name,
                      parent->name);
}

static Status check_element(const Element *element, const GrammarRule *rule) {
  TRY(check_attributes(element, rule));
  int counts[COUNT_OF(GRAMMAR)] = {0};
  FOR_CHILDREN (child, element) {
    const GrammarRule *its = GRAMMAR;
    while (its->name && !(element_is(element, its->parent) && element_is(child, its->name))) its++;
    if (!its->name) return fail_misplaced(child, element);
    if (++counts[its - GRAMMAR] <= its->most)
      TRY(check_element(child, its));
    else if (its->most == ONE)
      return fail_at(child->place, "a second <%s> inside <%s>; merge it with the one on line %d", child->name,
                     element->name, element_child(element, child->name)->place.line);
    else
      return fail_at(child->place, "the limit is %d <%s> elements", its->most, child->name);
  }
  return OK;
}

Status grammar_check(const Element *root) {
  if (element_is(root, "problem")) return check_element(root, GRAMMAR);
  return fail_at(root->place, "the outermost element is <%s>; in a problem file it is <problem>", root->name);
}
