#include "common/formula/walk.h"

#include "common/memory.h"

#include <string.h>

static int *walk_find(const Walk *walk, const Formula *node) {
  for (size_t i = (uintptr_t)node * 0x9e3779b97f4a7c15U >> 32;; i++) {
    int *place = &walk->places[i & (walk->capacity - 1)];
    if (*place == 0 || walk->nodes[*place - 1] == node) return place;
  }
}

int walk_place(const Walk *walk, const Formula *node) { return node ? *walk_find(walk, node) : 0; }

static void walk_add(Walk *walk, const Formula *node) {
  if (2 * (size_t)walk->count >= walk->capacity) {
    walk->capacity *= 2;
    walk->nodes = reallocate(walk->nodes, walk->capacity / 2, sizeof(Formula *));
    free(walk->places);
    walk->places = NEW(int, walk->capacity);
    for (int i = 0; i < walk->count; i++) *walk_find(walk, walk->nodes[i]) = i + 1;
  }
  walk->nodes[walk->count++] = node;
  *walk_find(walk, node) = walk->count;
}

static const Formula *unvisited_argument(const Walk *walk, const Formula *node) {
  for (int i = 0; i < 3; i++)
    if (node->arguments[i] && !walk_place(walk, node->arguments[i])) return node->arguments[i];
  return NULL;
}

static void walk_descend(Walk *walk, const Formula *root) {
  SCRATCH const Formula **path = NEW(const Formula *, root->depth + 1);
  path[0] = root;
  for (int level = 0; level >= 0;) {
    const Formula *argument = unvisited_argument(walk, path[level]);
    if (argument)
      path[++level] = argument;
    else
      walk_add(walk, path[level--]);
  }
}

Walk walk_create(const Formula *const *roots, int root_count) {
  enum { FIRST_CAPACITY = 32 };
  Walk walk = {0, NEW(const Formula *, FIRST_CAPACITY / 2), FIRST_CAPACITY, NEW(int, FIRST_CAPACITY)};
  for (int i = 0; i < root_count; i++)
    if (roots[i] && !walk_place(&walk, roots[i])) walk_descend(&walk, roots[i]);
  return walk;
}

void walk_free(Walk *walk) {
  free(walk->nodes);
  free(walk->places);
  *walk = (Walk){0};
}

const Formula **formula_nodes(const Formula *const *roots, int root_count, int *count) {
  SCOPED(walk_free) Walk walk = walk_create(roots, root_count);
  *count = walk.count;
  return TAKE(walk.nodes);
}

int field_term_index(FieldTerm **terms, int *count, FieldTerm term) {
  for (int i = 0; i < *count; i++)
    if (memcmp(&(*terms)[i], &term, sizeof term) == 0) return i;
  *APPEND(*terms, *count) = term;
  return *count - 1;
}
