#include "app/output/report/formula_text.h"

#include "common/formula/operations.h"

enum { LONGEST_FORMULA = 160 };

/* How tightly an expression holds together; 0 for a function or a leaf, which never needs brackets. */
enum { OR = 1, AND, NOT, COMPARISON, SUM, PRODUCT, SIGN, POWER };

static const struct {
  const char *symbol;
  int binding;
} OPERATORS[OP_COUNT] = {
    [OP_OR] = {" or ", OR},
    [OP_AND] = {" and ", AND},
    [OP_NOT] = {"not ", NOT},
    [OP_LESS] = {" < ", COMPARISON},
    [OP_LESS_EQUAL] = {" <= ", COMPARISON},
    [OP_EQUAL] = {" == ", COMPARISON},
    [OP_NOT_EQUAL] = {" != ", COMPARISON},
    [OP_ADD] = {" + ", SUM},
    [OP_SUBTRACT] = {" - ", SUM},
    [OP_MULTIPLY] = {"*", PRODUCT},
    [OP_DIVIDE] = {"/", PRODUCT},
    [OP_NEGATE] = {"-", SIGN},
    [OP_POWER] = {"^", POWER},
};

typedef struct {
  Text *text;
  const Problem *problem;
  const double *slots;
  size_t end; /* the length at which to stop */
  bool cut;
} Printer;

static void print(Printer *printer, const Formula *formula, int least_binding);

PRINTF_LIKE(2) static void put(Printer *printer, const char *format, ...) {
  if (!printer->cut) TEXT_ADD_ARGUMENTS(printer->text, format);
}

/* Another unknown goes by its name at every time level, as the user wrote it. */
static void print_field(Printer *printer, FieldTerm term) {
  const Problem *problem = printer->problem;
  const bool is_flux = term.component >= FIELD_FLUX && term.component < FIELD_LEVEL;
  const bool is_vector = term.field < problem->field_count && problem->fields[term.field].components == 3;
  if (term.derivative) put(printer, "d%c(", "xyz"[term.derivative - 1]);
  put(printer, "%s%s", field_name(problem, term.field), is_flux ? "_flux" : "");
  if (is_flux || is_vector) put(printer, "_%c", "xyz"[term.component % 3]);
  if (term.derivative) put(printer, ")");
}

static void print_call(Printer *printer, const Formula *formula) {
  const OperationInfo *info = &OPERATIONS[formula->operation];
  const Table *table = formula->operation == OP_TABLE ? formula->lookup.table : NULL;
  put(printer, "%s%s(", table ? table->name : info->name, table && formula->lookup.slopes ? "'" : "");
  for (int i = 0; i < (table ? table->dimension : info->arity); i++) {
    if (i > 0) put(printer, ", ");
    print(printer, formula->arguments[i], 0);
  }
  put(printer, ")");
}

static void print_operator(Printer *printer, const Formula *formula) {
  const int binding = OPERATORS[formula->operation].binding, arity = OPERATIONS[formula->operation].arity;
  if (arity == 2)
    print(printer, formula->arguments[0], binding + (binding == POWER || binding == COMPARISON));
  put(printer, "%s", OPERATORS[formula->operation].symbol);
  print(printer, formula->arguments[arity - 1], binding + (binding != POWER));
}

static void print_bare(Printer *printer, const Formula *formula) {
  static const char *const VARIABLES[VARIABLE_COUNT] = {[VAR_X] = "x",
                                                        [VAR_Y] = "y",
                                                        [VAR_Z] = "z",
                                                        [VAR_T] = "t",
                                                        [VAR_U] = "u",
                                                        [VAR_DUDX] = "dx(u)",
                                                        [VAR_DUDY] = "dy(u)",
                                                        [VAR_DUDZ] = "dz(u)",
                                                        [VAR_DUDT] = "dt(u)",
                                                        [VAR_NORMAL_X] = "normal_x",
                                                        [VAR_NORMAL_Y] = "normal_y",
                                                        [VAR_NORMAL_Z] = "normal_z",
                                                        [VAR_JUMP] = "u_jump"};
  const Problem *problem = printer->problem;
  if (formula_is_number(formula))
    put(printer, formula_number(formula) == M_PI ? "pi" : "%.8g", formula_number(formula));
  else if (formula->operation == OP_SLOT && formula->uses & USES_RESULT)
    put(printer, "%s", problem->results[formula->slot % problem->result_count].name);
  else if (formula->operation == OP_SLOT)
    put(printer, "%.8g", printer->slots[formula->slot]);
  else if (formula->operation == OP_VARIABLE)
    put(printer, "%s", VARIABLES[formula->variable]);
  else if (formula->operation == OP_FIELD)
    print_field(printer, formula->field);
  else if (OPERATORS[formula->operation].symbol)
    print_operator(printer, formula);
  else
    print_call(printer, formula);
}

static void print(Printer *printer, const Formula *formula, int least_binding) {
  if (printer->text->length > printer->end) {
    put(printer, "…");
    printer->cut = true;
    return;
  }
  const int binding = !formula_is_number(formula)   ? OPERATORS[formula->operation].binding
                      : formula_number(formula) < 0 ? SIGN
                                                    : 0;
  const bool bracketed = binding && binding < least_binding;
  if (bracketed) put(printer, "(");
  print_bare(printer, formula);
  if (bracketed) put(printer, ")");
}

void text_add_formula(Text *text, const Formula *formula, const Unknown *within) {
  print(&(Printer){text, within->model.problem, within->state.slots, text->length + LONGEST_FORMULA, false},
        formula, 0);
}

void text_add_selection(Text *text, const Selection *selection, const Unknown *within) {
  if (selection->name_count == 0) text_add(text, "%s", selection->faces ? "exterior faces" : "all cells");
  for (int i = 0; i < selection->name_count; i++) {
    const char *name = selection->names[i];
    text_add(text, "%s%s", i ? ", " : "", name[0] == '*' && !name[1] ? "exterior faces" : name);
  }
  if (selection->from) text_add(text, " from %s", selection->from);
  if (!selection->where) return;
  text_add(text, " where ");
  text_add_formula(text, selection->where, within);
}
