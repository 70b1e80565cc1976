/* Which entries the matrix has, over all rows, fixed ones too. They are stored in three parts, each as
 * compressed rows, so that PETSc can use the first two where they lie and flows can use the third. */
#pragma once

#include "assembly/matrix/numbering.h"
#include "integration/gather_map.h"

enum {
  PART_OWN,  /* our unknowns by our unknowns */
  PART_HALO, /* our unknowns by other ranks' unknowns */
  PART_REST, /* a fixed row or column, or another rank's row: that lacks the cells that we do not hold */
};

typedef struct {
  const Numbering *numbering;
  GatherMap map;
  int32_t *columns; /* [map.entry_count]: rows of the numbering, ascending in each run */
} Pattern;

/* Refuses a size that 32-bit indices cannot count. Not collective. */
Status pattern_check_size(double entries_per_rank, double unknowns);

Status pattern_create(const Numbering *numbering, Pattern *pattern);
void pattern_free(Pattern *pattern);

/* [row_count + 1]: where each row's run in one part begins. */
static inline const int32_t *pattern_starts(const Pattern *pattern, int part) {
  return pattern->map.starts + (size_t)part * pattern->map.row_count;
}

/* Loops over the entries `k` of one row. `continue` works; `break` does not. */
#define EACH_ENTRY(k, pattern, row)                                            \
  for (int part_of_##k = 0; part_of_##k < MATRIX_PARTS; part_of_##k++)         \
    for (int32_t k = pattern_starts(pattern, part_of_##k)[row],                \
                 end_of_##k = pattern_starts(pattern, part_of_##k)[(row) + 1]; \
         (k) < end_of_##k; (k)++)

/* The index of an entry that exists. The pattern is symmetric, and if we own its row or its column an entry's
 * value is complete. */
int32_t pattern_find(const Pattern *pattern, int32_t row, int32_t column);
