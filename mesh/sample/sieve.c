#include "mesh/sample/sieve.h"

#include "mesh/sample/quadrature.h"
#include "mesh/search/in_cell.h"

enum { RUN = 16 };

typedef struct {
  const Formula *input;
  Bounds *branches; /* [2 run_count - 1], by branch_index */
} InputBounds;

struct Sieve {
  const State *state;
  Block block;
  int32_t run_count;
  int input_count;
  InputBounds *inputs; /* those that formulas have read so far */
};

static Box member_box(const void *items, int32_t k) {
  const Sieve *sieve = items;
  return cell_box(sieve->state->mesh, block_cell(sieve->state->mesh, &sieve->block, k));
}

Sieve *sieve_create(const Block *block, const State *state) {
  Sieve *sieve = NEW(Sieve, 1);
  *sieve = (Sieve){state, *block, .run_count = (block->count + RUN - 1) / RUN};
  int32_t *order = box_curve_order(member_box, sieve, block->count);
  for (int32_t k = 0; k < block->count; k++) order[k] = block->members[order[k]];
  sieve->block.members = order;
  return sieve;
}

void sieve_destroy(Sieve **handle) {
  SCRATCH Sieve *sieve = TAKE(*handle);
  if (!sieve) return;
  for (int i = 0; i < sieve->input_count; i++) free(sieve->inputs[i].branches);
  FREE(sieve->inputs, sieve->block.members);
}

/* The branch of the runs from `first` up to `end`. Single runs have the even places, and a longer branch lies
 * between its two halves. */
static int32_t branch_index(int32_t first, int32_t end) {
  return end - first == 1 ? 2 * first : 2 * ((first + end) / 2) - 1;
}

static Bounds join_branches(Bounds *branches, int32_t first, int32_t end) {
  const int32_t middle = (first + end) / 2, index = branch_index(first, end);
  if (end - first > 1)
    branches[index] =
        bounds_join(join_branches(branches, first, middle), join_branches(branches, middle, end));
  return branches[index];
}

static const Bounds *bounds_of_input(Sieve *sieve, const Formula *input) {
  for (int i = 0; i < sieve->input_count; i++)
    if (sieve->inputs[i].input == input) return sieve->inputs[i].branches;
  Bounds *branches = NEW(Bounds, 2 * sieve->run_count);
  EACH_POINT (centre, &sieve->block, sieve->state, RULE_CENTRE, &input, 1) {
    Bounds *run = &branches[2 * (centre.k / RUN)];
    *run = bounds_join(centre.k % RUN ? *run : EMPTY_BOUNDS, bounds_of(centre.values[0]));
  }
  join_branches(branches, 0, sieve->run_count);
  *APPEND(sieve->inputs, sieve->input_count) = (InputBounds){input, branches};
  return branches;
}

static void descend(const Sieve *sieve, Bounder *formula, const Bounds *const *inputs, int32_t first,
                    int32_t end, Block *found) {
  for (int i = 0; i < formula->input_count; i++)
    formula->input_bounds[i] = inputs[i][branch_index(first, end)];
  const Bounds bounds = bounder_run(formula);
  if (surely_false(bounds)) return;
  if (end - first > 1 && !surely_true(bounds)) {
    descend(sieve, formula, inputs, first, (first + end) / 2, found);
    descend(sieve, formula, inputs, (first + end) / 2, end, found);
    return;
  }
  for (int32_t k = first * RUN; k < SMALLER(end * RUN, sieve->block.count); k++)
    *APPEND(found->members, found->count) = sieve->block.members[k];
}

Block sieve_candidates(Sieve *sieve, Bounder *formula) {
  SCRATCH const Bounds **inputs = NEW(const Bounds *, formula->input_count);
  for (int i = 0; i < formula->input_count; i++) inputs[i] = bounds_of_input(sieve, formula->inputs[i]);
  Block found = {.type = sieve->block.type};
  descend(sieve, formula, inputs, 0, sieve->run_count, &found);
  return found;
}
