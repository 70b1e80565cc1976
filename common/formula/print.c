#include "common/formula/print.h"

#include "common/formula/evaluate.h"
#include "common/formula/operations.h"
#include "common/formula/walk.h"
#include "common/memory.h"
#include "common/text.h"

#include <string.h>

/* Before a table's axes and values come its two counts, and whether it is stepped. */
enum { TABLE_HEADER = 3 };

/* One of the constants that the text names: a branch that does not vary in space, or where a table starts. */
typedef struct {
  const Formula *formula;
  bool reciprocal;
  const Table *table;
} Entry;

struct CodeConstants {
  int count;
  Entry *entries; /* the tables themselves follow these */
};

typedef struct {
  FormulaCode *code;
  const bool *is_nodal;
  Walk walk;
  Text text;
  int statement_count;
  int *statements;     /* by walk_place: the number in a varying node's name */
  int (*constants)[2]; /* by walk_place: one more than the index of a branch's value, and of its reciprocal */
} Printer;

static int add_entry(Printer *printer, Entry entry) {
  struct CodeConstants *constants = printer->code->constants;
  *APPEND(constants->entries, constants->count) = entry;
  return constants->count - 1;
}

static int table_entry(Printer *printer, const Table *table) {
  const struct CodeConstants *constants = printer->code->constants;
  for (int i = 0; i < constants->count; i++)
    if (constants->entries[i].table == table) return i;
  return add_entry(printer, (Entry){.table = table});
}

static void print_uniform(Printer *printer, const Formula *node, bool reciprocal) {
  const double literal = !node ? 0 : node->operation == OP_LITERAL ? node->number : NAN;
  const double number = reciprocal ? 1 / literal : literal;
  if (isfinite(number)) {
    const bool whole = number == floor(number) && fabs(number) < 1e9;
    text_add(&printer->text, whole ? "REAL(%.0f)" : "LITERAL(%#.17g)", number);
    return;
  }
  int *index = &printer->constants[walk_place(&printer->walk, node)][reciprocal];
  if (*index == 0) *index = 1 + add_entry(printer, (Entry){.formula = node, .reciprocal = reciprocal});
  text_add(&printer->text, "REAL(constants[%d])", *index - 1);
}

static bool is_host_lookup(const Formula *node) {
  return node->operation == OP_TABLE && table_stays_on_host(node->lookup.table);
}

/* The host cannot answer a look-up at each sample of a kernel's sweep, so it takes the whole mean. */
static bool sweeps_host_table(const Formula *mean) {
  int count;
  SCRATCH const Formula **nodes = formula_nodes(mean->arguments, 1, &count);
  for (int i = 0; i < count; i++)
    if (nodes[i]->uses & USES_SWEPT && is_host_lookup(nodes[i])) return true;
  return false;
}

static bool is_given(const Formula *node) {
  return node->operation == OP_FIELD || node->operation == OP_ON_HOST || is_host_lookup(node) ||
         (node->operation == OP_MEAN && sweeps_host_table(node));
}

static bool is_interpolated(const Printer *printer, const Formula *node) {
  return node->operation == OP_FIELD && printer->is_nodal && printer->is_nodal[node->field.field] &&
         (node->field.component == 0 || node->field.component >= FIELD_LEVEL);
}

static int unknown_variable(FormulaCode *code, FieldTerm term) {
  const FieldTerm value = {term.field, term.component, 0};
  return VARIABLE_COUNT + 4 * field_term_index(&code->unknowns, &code->unknown_count, value) +
         term.derivative;
}

static int field_index(FormulaCode *code, const Formula *node) {
  for (int i = 0; i < code->field_count; i++)
    if (code->fields[i] == node) return i;
  *APPEND(code->fields, code->field_count) = node;
  return code->field_count - 1;
}

static void print_operand(Printer *printer, const Formula *node) {
  Text *text = &printer->text;
  if (!node || !(node->uses & USES_POINT))
    print_uniform(printer, node, false);
  else if (node->operation == OP_VARIABLE)
    text_add(text, "variable[%d]", (int)node->variable);
  else if (node->operation == OP_SWEPT)
    text_add(text, "sweep.at");
  else if (is_interpolated(printer, node))
    text_add(text, "variable[%d]", unknown_variable(printer->code, node->field));
  else if (is_given(node))
    text_add(text, "field[%d]", field_index(printer->code, node));
  else
    text_add(text, "node%d", printer->statements[walk_place(&printer->walk, node)]);
}

static void print_expression(Printer *printer, const Formula *node);

/* A product is written out again inside a sum, since OpenCL fuses the two only within one statement. */
static void print_argument(Printer *printer, const Formula *node, const Formula *argument) {
  const bool is_sum = node->operation == OP_ADD || node->operation == OP_SUBTRACT;
  if (is_sum && argument && argument->operation == OP_MULTIPLY && argument->uses & USES_POINT)
    print_expression(printer, argument);
  else
    print_operand(printer, argument);
}

static void print_code(Printer *printer, const Formula *node, const char *rest) {
  for (const char *mark; (mark = strchr(rest, '$')); rest = mark + 2) {
    text_add(&printer->text, "%.*s", (int)(mark - rest), rest);
    print_argument(printer, node, node->arguments[mark[1] - '0']);
  }
  text_add(&printer->text, "%s", rest);
}

/* What is_undecided does on the host. */
static const char *undecided_code(Operation operation) {
  switch (operation) {
  case OP_IF: return "isnan($0) ? REAL(NAN) : ";
  case OP_AND: return "isunordered($0, $1) && $0 != REAL(0) && $1 != REAL(0) ? REAL(NAN) : ";
  case OP_OR: return "isunordered($0, $1) && !(fabs($0) > REAL(0) || fabs($1) > REAL(0)) ? REAL(NAN) : ";
  default: return "isunordered($0, $1) ? REAL(NAN) : ";
  }
}

static void print_expression(Printer *printer, const Formula *node) {
  if (node->operation == OP_DIVIDE && !(formula_uses(node->arguments[1]) & USES_POINT)) {
    print_operand(printer, node->arguments[0]);
    text_add(&printer->text, " * ");
    print_uniform(printer, node->arguments[1], true);
    return;
  }
  if (node->operation == OP_TABLE)
    text_add(&printer->text, "formula_table(constants + (int)constants[%d], %d, ",
             table_entry(printer, node->lookup.table), node->lookup.slopes);
  if (node->is_strict) print_code(printer, node, undecided_code(node->operation));
  print_code(printer, node, OPERATIONS[node->operation].code);
}

static int name_node(Printer *printer, const Formula *node) {
  return printer->statements[walk_place(&printer->walk, node)] = printer->statement_count++;
}

static void print_statement(Printer *printer, const Formula *node) {
  if (OPERATIONS[node->operation].arity == 0 || is_given(node)) return;
  text_add(&printer->text, "const real node%d = ", name_node(printer, node));
  print_expression(printer, node);
  text_add(&printer->text, ";\n");
}

static void print_operands(Printer *printer, const char *before, const Formula *const *list, int count,
                           const char *after) {
  for (int k = 0; k < count; k++) {
    text_add(&printer->text, "%s", k == 0 ? before : ", ");
    print_operand(printer, list[k]);
  }
  text_add(&printer->text, "%s", after);
}

/* What does not vary along the sweep has been printed before the loop. */
static void print_mean(Printer *printer, const Formula *mean) {
  const int name = name_node(printer, mean);
  text_add(&printer->text, "real node%d;\n", name);
  print_operands(printer, "for (Sweep sweep = sweep_begin(", mean->arguments + 1, 2,
                 "); sweep.goes_on;) {\n");
  int count;
  SCRATCH const Formula **nodes = formula_nodes(mean->arguments, 1, &count);
  for (int i = 0; i < count; i++)
    if (nodes[i]->uses & USES_SWEPT) print_statement(printer, nodes[i]);
  print_operands(printer, "sweep_add(&sweep, ", mean->arguments[0]->arguments, 3, ");\n");
  text_add(&printer->text, "node%d = sweep.mean;\n}\n", name);
}

/* Prints a statement for each node that varies in space. A node that only feeds a value which the host
 * supplies is left out. */
static void print_nodes(Printer *printer, const Formula *const *formulas, int count) {
  const Walk *walk = &printer->walk;
  SCRATCH bool *is_needed = NEW(bool, walk->count + 1);
  for (int i = 0; i < count; i++) is_needed[walk_place(walk, formulas[i])] = true;
  for (int i = walk->count - 1; i >= 0; i--)
    for (int a = 0; a < 3 && is_needed[i + 1] && !is_given(walk->nodes[i]); a++)
      is_needed[walk_place(walk, walk->nodes[i]->arguments[a])] = true;
  for (int i = 0; i < printer->walk.count; i++) {
    const Formula *node = printer->walk.nodes[i];
    if (is_needed[i + 1] && node->uses & USES_POINT && !(node->uses & USES_SWEPT))
      (node->operation == OP_MEAN && !is_given(node) ? print_mean : print_statement)(printer, node);
  }
}

static int table_size(const Table *table) {
  return TABLE_HEADER + table->counts[0] + table->counts[1] + table->counts[0] * table->counts[1];
}

FormulaCode *formula_code_create(const Formula *const *formulas, const char *const *targets, int count,
                                 const bool *is_nodal) {
  FormulaCode *code = NEW(FormulaCode, 1);
  code->constants = NEW(struct CodeConstants, 1);
  SCOPED(walk_free) Walk walk = walk_create(formulas, count);
  SCRATCH int *statements = NEW(int, walk.count + 1);
  SCRATCH int(*constants)[2] = allocate((size_t)walk.count + 1, sizeof *constants);
  Printer printer = {code, is_nodal, walk, .statements = statements, .constants = constants};
  text_add(&printer.text, "%s", "");
  print_nodes(&printer, formulas, count);
  for (int i = 0; i < count; i++) {
    if (!formulas[i]) continue;
    code->uses |= formulas[i]->uses;
    text_add(&printer.text, "%s = ", targets[i]);
    print_operand(&printer, formulas[i]);
    text_add(&printer.text, ";\n");
  }
  code->statements = printer.text.data;
  for (int i = 0; i < code->constants->count; i++) {
    const Table *table = code->constants->entries[i].table;
    code->constant_count += 1 + (table ? table_size(table) : 0);
  }
  return code;
}

void formula_code_destroy(FormulaCode **code) {
  SCRATCH FormulaCode *old = TAKE(*code);
  if (!old) return;
  FREE(old->statements, old->fields, old->unknowns, old->constants->entries, old->constants);
}

static void lay_out_table(const Table *table, double *numbers) {
  *numbers++ = table->counts[0];
  *numbers++ = table->counts[1];
  *numbers++ = table->stepped;
  for (int a = 0; a < 2; a++)
    for (int i = 0; i < table->counts[a]; i++) *numbers++ = a < table->dimension ? table->axes[a][i] : 0;
  memcpy(numbers, table->values, sizeof(double) * table->counts[0] * table->counts[1]);
}

void formula_code_constants(const FormulaCode *code, const double variables[VARIABLE_COUNT],
                            const double *slots, double *constants) {
  const int count = code->constants->count;
  const Entry *entries = code->constants->entries;
  SCRATCH const Formula **formulas = NEW(const Formula *, count);
  for (int i = 0; i < count; i++) formulas[i] = entries[i].formula;
  SCOPED(tape_destroy) Tape *tape = tape_create(formulas, count);
  tape_run(tape, variables, slots, constants);
  for (int i = 0, end = count; i < count; i++) {
    if (entries[i].reciprocal) constants[i] = 1 / constants[i];
    if (!entries[i].table) continue;
    constants[i] = end;
    lay_out_table(entries[i].table, constants + end);
    end += table_size(entries[i].table);
  }
}
