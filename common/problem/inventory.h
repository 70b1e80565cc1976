/* Questions about all of a problem's formulas at once. */
#pragma once

#include "common/problem/problem.h"

/* A new list of every coefficient, boundary value and source, absent ones too, in a fixed order. */
const Formula **equation_formulas(const Equation *equation, int *count);

/* The same for all of a problem's equations. */
const Formula **problem_equation_formulas(const Problem *problem, int *count);

/* The same, and after them all others that can vary in space. */
const Formula **problem_formulas(const Problem *problem, int *count);

/* What an equation's <fixed> values use: a set of USES_ flags. */
unsigned equation_fixed_uses(const Equation *equation);

/* Equal for problems that give the same history on the same mesh, however their files are worded. The end
 * time and <compute> do not count. Checkpoints hold it, so it must not change between releases. */
uint64_t problem_fingerprint(const Problem *problem);

/* The same with the end time and the recipe of the mesh. */
uint64_t problem_whole_fingerprint(const Problem *problem);

/* Whether two problems are one file read with the same values. */
bool problem_is_same(const Problem *a, const Problem *b);
bool problem_has_same_periodicity(const Problem *a, const Problem *b);
