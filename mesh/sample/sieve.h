/* Finds the cells or faces at whose centres a formula may be true, without visiting the others.
 *
 * The members of a block are put in order along Morton's curve, and cut into runs. A binary tree over the
 * runs holds, for each input of a formula, such as x or a field, its bounds over the centres under each
 * branch. Interval arithmetic then tells in which branches the formula is false throughout. */
#pragma once

#include "common/formula/bounds.h"
#include "mesh/sample/sample.h"

typedef struct Sieve Sieve;

/* The state must outlive the sieve. */
Sieve *sieve_create(const Block *block, const State *state);
void sieve_destroy(Sieve **handle);

/* A new block of members, in no particular order. The formula is 0 at the centres of all others. */
Block sieve_candidates(Sieve *sieve, Bounder *formula);
