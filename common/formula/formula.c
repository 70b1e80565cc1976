/* The pool of nodes, and the rules by which formulas simplify as they are built. */
#include "common/formula/operations.h"

#include "common/formula/walk.h"
#include "common/memory.h"

#include <glib.h>
#include <string.h>
#include <xxhash.h>

enum { LARGEST_EXPANDED_POWER = 16 };

/* What was asked for, as words that can be hashed and compared. */
typedef struct {
  uint64_t operation, arguments[3], detail[2];
} Key;

typedef struct {
  Key key;
  Formula formula;
} Entry;

struct FormulaPool {
  const FormulaPool *base; /* the pool that this one extends, or null */
  int count;               /* of nodes, with the base's */
  GHashTable *entries;     /* a set of our own, by key */
};

static guint hash_key(const void *key) { return (guint)XXH3_64bits(key, sizeof(Key)); }
static gboolean same_key(const void *a, const void *b) { return memcmp(a, b, sizeof(Key)) == 0; }

FormulaPool *formula_pool_extend(const FormulaPool *base) {
  const FormulaPool pool = {base, base ? base->count : 0,
                            g_hash_table_new_full(hash_key, same_key, free, NULL)};
  return COPY(FormulaPool, &pool, 1);
}

FormulaPool *formula_pool_create(void) { return formula_pool_extend(NULL); }

void formula_pool_destroy(FormulaPool **pool) {
  SCRATCH FormulaPool *old = TAKE(*pool);
  if (old) g_hash_table_destroy(old->entries);
}

int formula_pool_size(const FormulaPool *pool) { return pool->count; }

/* The node that the pool has under `key`; `node` becomes it if there is none. */
static const Formula *intern(FormulaPool *pool, Key key, Formula node) {
  Entry *entry = g_hash_table_lookup(pool->entries, &key);
  for (const FormulaPool *base = pool->base; base && !entry; base = base->base)
    entry = g_hash_table_lookup(base->entries, &key);
  if (entry) return &entry->formula;
  node.id = pool->count++;
  entry = COPY(Entry, (&(Entry){key, node}), 1);
  g_hash_table_add(pool->entries, entry);
  return &entry->formula;
}

static const Formula *leaf(FormulaPool *pool, Formula node, uint64_t identity) {
  return intern(pool, (Key){.operation = node.operation, .detail = {identity}}, node);
}

const Formula *formula_literal(FormulaPool *pool, double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  return number == 0 ? NULL : leaf(pool, (Formula){.operation = OP_LITERAL, .number = number}, bits);
}

const Formula *formula_constant(FormulaPool *pool, double number) {
  return leaf(pool, (Formula){.operation = OP_CONSTANT, .number = number}, (uint64_t)pool->count);
}

const Formula *formula_slot(FormulaPool *pool, int slot) {
  return leaf(pool, (Formula){.operation = OP_SLOT, .uses = USES_SLOT, .slot = slot}, (uint64_t)slot);
}

const Formula *formula_result(FormulaPool *pool, int slot) {
  return leaf(pool, (Formula){.operation = OP_SLOT, .uses = USES_SLOT | USES_RESULT, .slot = slot},
              (uint64_t)slot);
}

static unsigned variable_uses(Variable variable) {
  static const struct {
    Variable end;
    unsigned uses;
  } RUNS[] = {{VAR_T, USES_POSITION},
              {VAR_U, USES_TIME},
              {VAR_DUDX, USES_U},
              {VAR_DUDT, USES_GRADIENT},
              {VAR_LEVEL_U, USES_RATE},
              {VAR_NORMAL_X, USES_LEVELS},
              {VAR_CORNER_GRADIENT, USES_NORMAL},
              {VAR_LEVEL_TIME, USES_CORNERS},
              {VAR_JUMP, USES_SCHEME}};
  for (int k = 0; k < COUNT_OF(RUNS); k++)
    if (variable < RUNS[k].end) return RUNS[k].uses;
  return USES_JUMP;
}

const Formula *formula_variable(FormulaPool *pool, Variable variable) {
  return leaf(pool,
              (Formula){.operation = OP_VARIABLE, .uses = variable_uses(variable), .variable = variable},
              variable);
}

const Formula *formula_swept(FormulaPool *pool) {
  return leaf(pool, (Formula){.operation = OP_SWEPT, .uses = USES_SWEPT}, 0);
}

static const Formula *field_leaf(FormulaPool *pool, FieldTerm term, unsigned uses) {
  const uint64_t identity = (uint64_t)term.field << 32 | (uint64_t)term.component << 16 | term.derivative;
  return leaf(pool, (Formula){.operation = OP_FIELD, .uses = uses, .field = term}, identity);
}

const Formula *formula_field(FormulaPool *pool, FieldTerm term) { return field_leaf(pool, term, USES_FIELD); }

const Formula *formula_unknown(FormulaPool *pool, FieldTerm term) {
  return field_leaf(pool, term, USES_FIELD | USES_UNKNOWN);
}

/* The operations that can make a number of NaN. */
static bool can_hide_nan(Operation operation) {
  return operation == OP_NOT || operation == OP_POWER || operation == OP_IF ||
         (operation >= OP_LESS && operation <= OP_OR);
}

/* Makes the node for an operation. If its arguments are all numbers it is computed at once: the result is a
 * literal if they all are, and otherwise a constant.
 *
 * A user's test of a table with NODATA cells is made strict, so that it cannot hide the gap. A user's
 * formulas are those in a pool with no base; the tests that we add in other pools expect NaN. */
const Formula *formula_branch(FormulaPool *pool, Formula node) {
  node.has_gaps = node.operation == OP_TABLE && node.lookup.table->has_gaps;
  for (int i = 0; i < 3; i++) node.has_gaps |= node.arguments[i] && node.arguments[i]->has_gaps;
  node.is_strict |= node.has_gaps && !pool->base && can_hide_nan(node.operation);
  Key key = {.operation = node.operation + node.is_strict * OP_COUNT,
             .detail = {(uintptr_t)node.lookup.table, node.lookup.slopes}};
  bool numbers = true, literals = node.operation != OP_TABLE;
  for (int i = 0; i < 3; i++) {
    const Formula *argument = node.arguments[i];
    if (!argument) continue;
    key.arguments[i] = (uintptr_t)argument;
    node.uses |= argument->uses;
    node.depth = LARGER(node.depth, argument->depth + 1);
    numbers &= formula_is_number(argument);
    literals &= argument->operation == OP_LITERAL;
  }
  if (node.operation == OP_MEAN) node.uses &= ~USES_SWEPT;
  if (!numbers) return intern(pool, key, node);
  const double value = operation_apply(&node, formula_number(node.arguments[0]),
                                       formula_number(node.arguments[1]), formula_number(node.arguments[2]));
  if (literals) return formula_literal(pool, value);
  if (node.operation == OP_TABLE && isnan(value))
    table_note_gap(node.lookup.table, formula_number(node.arguments[0]), formula_number(node.arguments[1]));
  return intern(
      pool, key,
      (Formula){.operation = OP_CONSTANT, .has_gaps = node.has_gaps && isnan(value), .number = value});
}

const Formula *formula_table(FormulaPool *pool, const Table *table, const Formula *first,
                             const Formula *second) {
  return formula_branch(
      pool, (Formula){.operation = OP_TABLE, .arguments = {first, second}, .lookup = {table, TABLE_VALUE}});
}

const Formula *formula_table_slope(FormulaPool *pool, const Formula *lookup, int slopes) {
  if (lookup->lookup.table->stepped || lookup->lookup.slopes & slopes) return NULL;
  Formula slope = *lookup;
  slope.lookup.slopes |= slopes;
  return formula_branch(pool, slope);
}

const Formula *formula_unary(FormulaPool *pool, Operation operation, const Formula *a) {
  if (operation == OP_NEGATE && a && a->operation == OP_NEGATE) return a->arguments[0];
  return formula_branch(pool, (Formula){.operation = operation, .arguments = {a}});
}

static bool is_one(const Formula *formula) {
  return formula && formula->operation == OP_LITERAL && formula->number == 1;
}

static const Formula *integer_power(FormulaPool *pool, const Formula *base, int exponent) {
  if (exponent < 0)
    return formula_divide(pool, formula_literal(pool, 1), integer_power(pool, base, -exponent));
  const Formula *product = formula_literal(pool, 1);
  for (; exponent > 0; exponent /= 2) {
    if (exponent % 2) product = formula_multiply(pool, product, base);
    if (exponent > 1) base = formula_multiply(pool, base, base);
  }
  return product;
}

/* pow is slow, so this is the one place where the value of a constant shapes a tree. */
static const Formula *power(FormulaPool *pool, const Formula *base, const Formula *exponent) {
  if (formula_is_number(exponent) && formula_uses(base) & USES_POINT) {
    const double n = formula_number(exponent);
    if (n == floor(n) && fabs(n) <= LARGEST_EXPANDED_POWER) return integer_power(pool, base, (int)n);
    if (fabs(n) == 0.5) return integer_power(pool, formula_unary(pool, OP_SQRT, base), n > 0 ? 1 : -1);
  }
  return formula_branch(pool, (Formula){.operation = OP_POWER, .arguments = {base, exponent}});
}

const Formula *formula_binary(FormulaPool *pool, Operation operation, const Formula *a, const Formula *b) {
  if (operation == OP_ADD && (!a || !b)) return a ? a : b;
  if (operation == OP_SUBTRACT && (!a || !b)) return b ? formula_unary(pool, OP_NEGATE, b) : a;
  if (operation == OP_MULTIPLY && (!a || !b)) return NULL;
  if (operation == OP_MULTIPLY && (is_one(a) || is_one(b))) return is_one(a) ? b : a;
  if (operation == OP_DIVIDE && b && (!a || is_one(b))) return a;
  if (operation == OP_POWER) return power(pool, a, b);
  return formula_branch(pool, (Formula){.operation = operation, .arguments = {a, b}});
}

const Formula *formula_if(FormulaPool *pool, const Formula *condition, const Formula *then,
                          const Formula *otherwise) {
  if (!condition || then == otherwise) return otherwise;
  if (condition->operation == OP_LITERAL) return then;
  return formula_branch(pool, (Formula){.operation = OP_IF, .arguments = {condition, then, otherwise}});
}

const Formula *formula_add(FormulaPool *pool, const Formula *a, const Formula *b) {
  return formula_binary(pool, OP_ADD, a, b);
}

const Formula *formula_subtract(FormulaPool *pool, const Formula *a, const Formula *b) {
  return formula_binary(pool, OP_SUBTRACT, a, b);
}

const Formula *formula_multiply(FormulaPool *pool, const Formula *a, const Formula *b) {
  return formula_binary(pool, OP_MULTIPLY, a, b);
}

const Formula *formula_divide(FormulaPool *pool, const Formula *a, const Formula *b) {
  return formula_binary(pool, OP_DIVIDE, a, b);
}

const Formula *formula_dot(FormulaPool *pool, const Formula *const a[3], const Formula *const b[3]) {
  const Formula *sum = NULL;
  for (int i = 0; i < 3; i++) sum = formula_add(pool, sum, formula_multiply(pool, a[i], b[i]));
  return sum;
}

const Formula *formula_rewrite(FormulaPool *pool, const Formula *formula, LeafRule *replace,
                               const void *context) {
  SCOPED(walk_free) Walk walk = walk_create(&formula, 1);
  SCRATCH const Formula **copies = NEW(const Formula *, walk.count + 1);
  for (int i = 0; i < walk.count; i++) {
    const Formula *node = walk.nodes[i];
    Formula copy = *node;
    copy.uses = 0;
    for (int k = 0; k < 3; k++) copy.arguments[k] = copies[walk_place(&walk, node->arguments[k])];
    copies[i + 1] = node->depth == 0 ? replace(pool, node, context)
                    : memcmp(copy.arguments, node->arguments, sizeof copy.arguments)
                        ? formula_branch(pool, copy)
                        : node;
  }
  return copies[walk.count];
}

/* The context is the leaf to replace, and then its replacement. */
static const Formula *swap_leaf(UNUSED FormulaPool *pool, const Formula *leaf, const void *context) {
  const Formula *const *pair = context;
  return is_same_leaf(leaf, pair[0]) ? pair[1] : leaf;
}

const Formula *formula_replace(FormulaPool *pool, const Formula *formula, const Formula *leaf,
                               const Formula *replacement) {
  return formula_rewrite(pool, formula, swap_leaf, (const Formula *[]){leaf, replacement});
}

const Formula *formula_substitute(FormulaPool *pool, const Formula *formula, Variable variable,
                                  const Formula *replacement) {
  return formula_replace(pool, formula, formula_variable(pool, variable), replacement);
}

static const Formula *unknown_at_level(FormulaPool *pool, const Formula *leaf, const void *level) {
  if (!(leaf->uses & USES_UNKNOWN) || leaf->field.component != 0) return leaf;
  return formula_unknown(
      pool, (FieldTerm){leaf->field.field, FIELD_LEVEL + *(const int *)level, leaf->field.derivative});
}

const Formula *formula_at_level(FormulaPool *pool, const Formula *formula, int level) {
  return formula_rewrite(pool, formula, unknown_at_level, &level);
}
