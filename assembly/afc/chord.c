#include "assembly/afc/chord.h"

Chord chord_create(const LowOrder *low) {
  const Sparsity *sparsity = low->matrix.sparsity;
  return (Chord){vector_create(sparsity->layout), matrix_create(sparsity),
                 .jacobian = matrix_create(sparsity)};
}

void chord_free(Chord *chord) {
  vector_free(&chord->lumped);
  matrix_free(&chord->storage), matrix_free(&chord->jacobian);
}

/* du_j/dt is (y_j - old_j) / (theta_j dt). */
LinearSystem chord_system(Chord *chord, const LowOrder *low, const Assembled *assembled, const Vector *old,
                          const Vector *theta, double length, Vector *load) {
  const Sparsity *sparsity = low->matrix.sparsity;
  matrix_combine(-1, assembled->chord, assembled->mass, &chord->storage);
  const double *consistent = matrix_read(assembled->chord), *l = matrix_read(&low->matrix);
  const double *shift = vector_read(&low->shift), *before = vector_read(old), *implicit = vector_read(theta);
  double *storage = matrix_update(&chord->storage), *jacobian = matrix_write(&chord->jacobian);
  double *lumped = vector_clear(&chord->lumped), *b = vector_update(load);
  for (int32_t row = 0; row < sparsity->layout->row_count; row++) {
    EACH_ENTRY (k, sparsity, row) lumped[row] += consistent[k];
    storage[low->diagonals[row]] += lumped[row];
    EACH_ENTRY (k, sparsity, row) {
      const int32_t column = sparsity->columns[k];
      const double added = storage[k] / (implicit[column] * length) - (column == row ? shift[row] : 0);
      jacobian[k] = l[k] + added;
      if (row < sparsity->layout->free_count) b[row] += added * before[column];
    }
  }
  return (LinearSystem){&chord->jacobian, load};
}

void chord_guess_mass(Chord *chord, LowOrder *low) {
  chord->revisions = 0;
  vector_combine(0.9, &low->mass, 0, &low->mass, &low->mass);
  low->mass_stamp = 0;
}

/* With no mass, a row is fully implicit and gives nothing back, which is bounded whatever c is. */
bool chord_revise_mass(Chord *chord, LowOrder *low) {
  enum { MOST_REVISIONS = 5 };
  const Layout *layout = low->mass.layout;
  const double *found = vector_read(&chord->lumped);
  double *mass = vector_update(&low->mass);
  bool is_wrong = false;
  for (int32_t row = 0; row < layout->free_count; row++) {
    if (mass[row] <= fmax(found[row], 0)) continue;
    mass[row] = fmax(found[row], 0) / 2;
    is_wrong = true;
  }
  if (!comm_any(layout->comm, is_wrong)) return false;
  if (++chord->revisions > MOST_REVISIONS) vector_clear(&low->mass);
  vector_share(&low->mass);
  return true;
}
