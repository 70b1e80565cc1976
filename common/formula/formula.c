/* The pool of nodes, and the rules by which formulas simplify as they are built. */
#include "common/formula/operations.h"

#include "common/memory.h"

#include <string.h>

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
  int count, borrowed; /* nodes, and how many of them belong to the pool that this one extends */
  size_t capacity;     /* a power of two, over twice `count` */
  Entry **entries;     /* [capacity]: a hash table with linear probing */
};

FormulaPool *formula_pool_create(void) {
  FormulaPool *pool = NEW(FormulaPool, 1);
  pool->capacity = 256;
  pool->entries = NEW(Entry *, pool->capacity);
  return pool;
}

FormulaPool *formula_pool_extend(const FormulaPool *base) {
  FormulaPool *pool = NEW(FormulaPool, 1);
  *pool =
      (FormulaPool){base->count, base->count, base->capacity, COPY(Entry *, base->entries, base->capacity)};
  return pool;
}

void formula_pool_destroy(FormulaPool **pool) {
  SCRATCH FormulaPool *old = TAKE(*pool);
  if (!old) return;
  for (size_t i = 0; i < old->capacity; i++)
    if (old->entries[i] && old->entries[i]->formula.id >= old->borrowed) free(old->entries[i]);
  free(old->entries);
}

int formula_pool_size(const FormulaPool *pool) { return pool->count; }

static Entry **pool_find(const FormulaPool *pool, const Key *key) {
  uint64_t words[sizeof(Key) / sizeof(uint64_t)], hash = 0;
  memcpy(words, key, sizeof words);
  for (int i = 0; i < COUNT_OF(words); i++) hash = (hash ^ hash >> 29 ^ words[i]) * 0x9e3779b97f4a7c15U;
  for (size_t i = hash >> 32;; i++) {
    Entry **entry = &pool->entries[i & (pool->capacity - 1)];
    if (!*entry || memcmp(&(*entry)->key, key, sizeof *key) == 0) return entry;
  }
}

static void pool_grow(FormulaPool *pool) {
  SCRATCH Entry **old = pool->entries;
  const size_t old_capacity = pool->capacity;
  pool->capacity *= 2;
  pool->entries = NEW(Entry *, pool->capacity);
  for (size_t i = 0; i < old_capacity; i++)
    if (old[i]) *pool_find(pool, &old[i]->key) = old[i];
}

/* The node that the pool has under `key`; `node` becomes it if there is none. */
static const Formula *intern(FormulaPool *pool, Key key, Formula node) {
  if (2 * (size_t)pool->count >= pool->capacity) pool_grow(pool);
  Entry **entry = pool_find(pool, &key);
  if (!*entry) {
    node.id = pool->count++;
    *entry = NEW(Entry, 1);
    **entry = (Entry){key, node};
  }
  return &(*entry)->formula;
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

const Formula *formula_variable(FormulaPool *pool, Variable variable) {
  static const unsigned USES[VAR_CORNER_GRADIENT] = {
      USES_POSITION, USES_POSITION, USES_POSITION, USES_TIME,   USES_U,      USES_GRADIENT,
      USES_GRADIENT, USES_GRADIENT, USES_RATE,     USES_NORMAL, USES_NORMAL, USES_NORMAL};
  const unsigned uses = variable < VAR_CORNER_GRADIENT ? USES[variable] : USES_CORNERS;
  return leaf(pool, (Formula){.operation = OP_VARIABLE, .uses = uses, .variable = variable}, variable);
}

const Formula *formula_field(FormulaPool *pool, FieldTerm term) {
  const uint64_t identity = (uint64_t)term.field << 32 | (uint64_t)term.component << 16 | term.derivative;
  return leaf(pool, (Formula){.operation = OP_FIELD, .uses = USES_FIELD, .field = term}, identity);
}

/* Numbers fold: into a literal if all are literals, and otherwise into a constant. */
static const Formula *branch(FormulaPool *pool, Formula node) {
  Key key = {.operation = node.operation, .detail = {(uintptr_t)node.lookup.table, node.lookup.slopes}};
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
  if (!numbers) return intern(pool, key, node);
  const double value = operation_apply(&node, formula_number(node.arguments[0]),
                                       formula_number(node.arguments[1]), formula_number(node.arguments[2]));
  if (literals) return formula_literal(pool, value);
  return intern(pool, key, (Formula){.operation = OP_CONSTANT, .number = value});
}

const Formula *formula_table(FormulaPool *pool, const Table *table, const Formula *first,
                             const Formula *second) {
  return branch(
      pool, (Formula){.operation = OP_TABLE, .arguments = {first, second}, .lookup = {table, TABLE_VALUE}});
}

const Formula *formula_table_slope(FormulaPool *pool, const Formula *lookup, int slopes) {
  if (lookup->lookup.table->stepped || lookup->lookup.slopes & slopes) return NULL;
  Formula slope = *lookup;
  slope.lookup.slopes |= slopes;
  return branch(pool, slope);
}

const Formula *formula_unary(FormulaPool *pool, Operation operation, const Formula *a) {
  if (operation == OP_NEGATE && a && a->operation == OP_NEGATE) return a->arguments[0];
  return branch(pool, (Formula){.operation = operation, .arguments = {a}});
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
  return branch(pool, (Formula){.operation = OP_POWER, .arguments = {base, exponent}});
}

const Formula *formula_binary(FormulaPool *pool, Operation operation, const Formula *a, const Formula *b) {
  if (operation == OP_ADD && (!a || !b)) return a ? a : b;
  if (operation == OP_SUBTRACT && (!a || !b)) return b ? formula_unary(pool, OP_NEGATE, b) : a;
  if (operation == OP_MULTIPLY && (!a || !b)) return NULL;
  if (operation == OP_MULTIPLY && (is_one(a) || is_one(b))) return is_one(a) ? b : a;
  if (operation == OP_DIVIDE && b && (!a || is_one(b))) return a;
  if (operation == OP_POWER) return power(pool, a, b);
  return branch(pool, (Formula){.operation = operation, .arguments = {a, b}});
}

const Formula *formula_if(FormulaPool *pool, const Formula *condition, const Formula *then,
                          const Formula *otherwise) {
  if (!condition || then == otherwise) return otherwise;
  if (condition->operation == OP_LITERAL) return then;
  return branch(pool, (Formula){.operation = OP_IF, .arguments = {condition, then, otherwise}});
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
