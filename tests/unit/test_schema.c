/* The XSD and the reference page keep up with what the reader takes. */
#include "app/input/encoding.h"
#include "app/input/grammar.h"
#include "app/input/name_list.h"
#include "tests/unit/unit.h"

#include <glob.h>
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <string.h>

static char *source_path(const char *relative) {
  const char *root = getenv("PRISMFEM_ROOT");
  return text_format("%s/%s", root ? root : ".", relative);
}

static char *source_text(const char *relative) {
  SCRATCH char *path = source_path(relative);
  char *text = NULL;
  assert_ok(text_file_read(path, 1 << 20, &text));
  return text;
}

/* Whether the XSD's type for the element `type` declares `name` as this kind of part. */
static bool declares(const char *schema, const char *type, const char *kind, const char *name) {
  SCRATCH char *opening = text_format("<xs:complexType name=\"%s\">", type);
  SCRATCH char *declaration = text_format("<xs:%s name=\"%s\"", kind, name);
  const char *start = strstr(schema, opening), *found = start ? strstr(start, declaration) : NULL;
  return found && found < strstr(start, "</xs:complexType>");
}

TEST(every_element_and_attribute_is_in_the_schema_and_the_reference) {
  SCRATCH char *schema = source_text("docs/prismfem.xsd");
  SCRATCH char *page = source_text("docs/problem-file.md");
  for (const GrammarRule *rule = GRAMMAR; rule->name; rule++) {
    SCRATCH char *tag = text_format("`<%s", rule->name);
    SCRATCH char *words = text_format("%s %s", rule->required, rule->optional);
    SCOPED(name_list_free) NameList attributes = name_list_split(words, " ");
    bool known =
        strstr(page, tag) && (!*rule->parent || declares(schema, rule->parent, "element", rule->name));
    for (int i = 0; i < attributes.count; i++)
      known &=
          strstr(page, attributes.names[i]) && declares(schema, rule->name, "attribute", attributes.names[i]);
    if (!known) print_error("<%s> is not fully described\n", rule->name);
    assert_true(known);
  }
}

TEST(the_examples_are_valid) {
  SCRATCH char *path = source_path("docs/prismfem.xsd");
  SCRATCH char *pattern = source_path("{tests/fuzz/seeds/problem,inputs,inputs/*}/*.xml");
  xmlSchemaParserCtxt *parser = xmlSchemaNewParserCtxt(path);
  xmlSchema *schema = xmlSchemaParse(parser);
  assert_non_null(schema);
  xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
  SCOPED(globfree) glob_t files = {0};
  assert_int_equal(glob(pattern, GLOB_BRACE, NULL, &files), 0);
  for (size_t i = 0; i < files.gl_pathc; i++)
    assert_int_equal(xmlSchemaValidateFile(validator, files.gl_pathv[i], 0), 0);
  xmlSchemaFreeValidCtxt(validator);
  xmlSchemaFree(schema);
  xmlSchemaFreeParserCtxt(parser);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_element_and_attribute_is_in_the_schema_and_the_reference),
      cmocka_unit_test(the_examples_are_valid)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
