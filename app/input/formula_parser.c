/* A precedence-climbing parser. To read an expression at some level, it reads one operand, and then takes
 * each operator that binds at least that tightly, with a right side that it reads at the next level up. */
#include "app/input/formula_parser.h"

#include "app/input/encoding.h"
#include "app/input/formula_names.h"
#include "app/input/limits.h"
#include "common/memory.h"

#include <ctype.h>
#include <glib.h>
#include <math.h>
#include <string.h>

/* From the loosest binding to the tightest. */
typedef enum {
  LEVEL_OR,
  LEVEL_AND,
  LEVEL_NOT,
  LEVEL_COMPARE,
  LEVEL_SUM,
  LEVEL_PRODUCT,
  LEVEL_SIGN,
  LEVEL_POWER
} Level;

typedef struct {
  const char *text;
  Level level;
  Operation operation;
  bool swapped; /* a > b is b < a */
} Operator;

/* An operator comes before those that its text starts with. */
static const Operator OPERATORS[] = {
    {"or", LEVEL_OR, OP_OR, false},
    {"and", LEVEL_AND, OP_AND, false},
    {"<=", LEVEL_COMPARE, OP_LESS_EQUAL, false},
    {">=", LEVEL_COMPARE, OP_LESS_EQUAL, true},
    {"<", LEVEL_COMPARE, OP_LESS, false},
    {">", LEVEL_COMPARE, OP_LESS, true},
    {"==", LEVEL_COMPARE, OP_EQUAL, false},
    {"!=", LEVEL_COMPARE, OP_NOT_EQUAL, false},
    {"+", LEVEL_SUM, OP_ADD, false},
    {"-", LEVEL_SUM, OP_SUBTRACT, false},
    {"**", LEVEL_POWER, OP_POWER, false},
    {"^", LEVEL_POWER, OP_POWER, false},
    {"*", LEVEL_PRODUCT, OP_MULTIPLY, false},
    {"/", LEVEL_PRODUCT, OP_DIVIDE, false},
};

typedef struct {
  Vocabulary *vocabulary;
  Place place;
  const char *text, *at; /* `at` never rests on a space */
} Parser;

static Status parse_expression(Parser *parser, Level level, const Formula **formula);

static void advance(Parser *parser, size_t length) {
  parser->at += length;
  while (isspace((unsigned char)*parser->at)) parser->at++;
}

static bool accept(Parser *parser, char symbol) {
  if (*parser->at != symbol) return false;
  advance(parser, 1);
  return true;
}

static bool looking_at(const Parser *parser, const char *text) {
  const size_t length = strlen(text);
  return strncasecmp(parser->at, text, length) == 0 && (!name_scan(text) || name_scan(parser->at) == length);
}

static bool at_tight_comma(const Parser *parser) {
  const char *at = parser->at;
  return at > parser->text && *at == ',' && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1]);
}

/* ---- Errors ---- */

static bool inside_character(const char *byte) { return (*byte & 0xc0) == 0x80; }

/* Shows the text on both sides of where parsing stopped. */
static Status fail_here(const Parser *parser, const char *cause) {
  enum { SHOWN = 40 };
  const char *start = parser->at - SMALLER(parser->at - parser->text, SHOWN);
  const char *end = parser->at + strnlen(parser->at, SHOWN);
  while (start < parser->at && inside_character(start)) start++;
  while (end > parser->at && inside_character(end)) end--;
  SCOPED(text_free) Text text = {0};
  text_add(&text, "in the formula \"%s%.*s%s\", ", start > parser->text ? "..." : "", (int)(end - start),
           start, *end ? "..." : "");
  text_add(&text, *parser->at ? "at \"%.*s\"" : "at its end", (int)(end - parser->at), parser->at);
  return fail_at(parser->place, "%s: %s", text.data, cause);
}

/* Something other than an operator follows a complete operand. */
static Status fail_after_operand(const Parser *parser) {
  switch (*parser->at) {
  case '\0': return fail_here(parser, "a closing bracket is missing");
  case ')': return fail_here(parser, "this bracket closes nothing");
  case ',':
    return fail_here(
        parser, "a comma only separates a function's arguments; write a decimal comma as a point, as in 0.5");
  case '=': return fail_here(parser, "write == to compare, and <= or >= in that order");
  case '&':
  case '|': return fail_here(parser, "the logical operators are the words and, or, not");
  case '%': return fail_here(parser, "write mod(a, b) for a remainder");
  default: return fail_here(parser, "an operator is expected; write * for a product, and leave units out");
  }
}

/* ---- Operands ---- */

static void call_free(Call *call) { FREE(call->name, call->arguments); }

static Status parse_arguments(Parser *parser, Call *call) {
  if (accept(parser, ')')) return OK;
  do {
    TRY(parse_expression(parser, LEVEL_OR, APPEND(call->arguments, call->count)));
    call->tight_comma |= at_tight_comma(parser);
  } while (accept(parser, ','));
  return accept(parser, ')') ? OK : fail_after_operand(parser);
}

/* "not" is an operator unless the user has given that name to something. */
static Status parse_named(Parser *parser, size_t length, const Formula **formula) {
  Vocabulary *vocabulary = parser->vocabulary;
  SCOPED(call_free)
  Call call = {.place = parser->place, .name = text_format("%.*s", (int)length, parser->at)};
  advance(parser, length);
  if (strcasecmp(call.name, "not") == 0) {
    TRY(name_find(vocabulary, call.name, call.place, formula));
    if (*formula) return OK;
    TRY(parse_expression(parser, LEVEL_NOT, formula));
    *formula = formula_unary(vocabulary->pool, OP_NOT, *formula);
    return OK;
  }
  if (!accept(parser, '(')) return name_evaluate(vocabulary, call.name, call.place, formula);
  TRY(parse_arguments(parser, &call));
  return call_evaluate(vocabulary, &call, formula);
}

static Status parse_operand(Parser *parser, const Formula **formula) {
  FormulaPool *pool = parser->vocabulary->pool;
  if (accept(parser, '+')) return parse_expression(parser, LEVEL_SIGN, formula);
  if (accept(parser, '-')) {
    TRY(parse_expression(parser, LEVEL_SIGN, formula));
    *formula = formula_unary(pool, OP_NEGATE, *formula);
    return OK;
  }
  if (accept(parser, '(')) {
    TRY(parse_expression(parser, LEVEL_OR, formula));
    return accept(parser, ')') ? OK : fail_after_operand(parser);
  }
  size_t length = name_scan(parser->at);
  if (length > 0) return parse_named(parser, length, formula);
  double number = 0;
  length = number_scan(parser->at, &number);
  if (length == 0) return fail_here(parser, "a number, a name or an opening bracket is expected");
  if (isinf(number))
    return fail_here(parser, "this number is too large to be finite; the largest is 1.8e308");
  advance(parser, length);
  *formula = formula_constant(pool, number);
  return OK;
}

/* ---- Operators ---- */

static const Operator *next_operator(const Parser *parser) {
  for (int i = 0; i < COUNT_OF(OPERATORS); i++)
    if (looking_at(parser, OPERATORS[i].text)) return &OPERATORS[i];
  return NULL;
}

/* Takes the operators that bind at `level` or tighter. A power binds to the right. */
static Status parse_operators(Parser *parser, Level level, const Formula **left) {
  bool compared = false;
  for (const Operator *infix; (infix = next_operator(parser)) && infix->level >= level;) {
    if (compared && infix->level == LEVEL_COMPARE)
      return fail_here(parser,
                       "comparisons do not chain; join them with and, or write between(a, low, high)");
    compared = infix->level == LEVEL_COMPARE;
    advance(parser, strlen(infix->text));
    const Formula *right = NULL;
    TRY(parse_expression(parser, infix->level == LEVEL_POWER ? LEVEL_POWER : infix->level + 1, &right));
    *left = formula_binary(parser->vocabulary->pool, infix->operation, infix->swapped ? right : *left,
                           infix->swapped ? *left : right);
  }
  return OK;
}

static Status parse_expression(Parser *parser, Level level, const Formula **formula) {
  Vocabulary *vocabulary = parser->vocabulary;
  if (vocabulary->depth >= MAX_FORMULA_DEPTH)
    return fail_at(parser->place, "brackets and parameters are nested too deep here; the limit is %d levels",
                   MAX_FORMULA_DEPTH);
  TRY(formula_check_size(vocabulary->pool, NULL, parser->place));
  vocabulary->depth++;
  Status status = parse_operand(parser, formula);
  if (!status) status = parse_operators(parser, level, formula);
  vocabulary->depth--;
  return status;
}

Status formula_parse(Vocabulary *vocabulary, const char *text, Place place, const Formula **formula) {
  SCRATCH char *plain = text_format("%s", text);
  text_plain_symbols(plain);
  Parser parser = {vocabulary, place, g_strstrip(plain), plain};
  const Formula *parsed = NULL;
  TRY(parse_expression(&parser, LEVEL_OR, &parsed));
  if (*parser.at) return fail_after_operand(&parser);
  TRY(formula_check_size(vocabulary->pool, parsed, place));
  *formula = parsed ? parsed : formula_constant(vocabulary->pool, 0);
  return OK;
}

char *formula_list_next(char **rest) {
  char *item = *rest, *end = item;
  for (int depth = 0; *end && (*end != ',' || depth > 0); end++) depth += (*end == '(') - (*end == ')');
  *rest = *end ? end + 1 : NULL;
  *end = '\0';
  return item;
}
