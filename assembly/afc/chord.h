/* Lumping a stored amount S that is not linear in u.
 *
 * Let C be the mass matrix of S's chord, its mean slope over the step, and c the diagonal of C's row sums.
 * Galerkin's rows store C du/dt. Here they store c du/dt: the same in all, so nothing is lost at any step
 * size, and each row rises with its own u, so the scheme stays monotone. With the matrix M of S's slope, and
 * the load that goes with that,
 *
 *     c du/dt = (M + c - C) du/dt - mass_load.
 *
 * The matrix in brackets is the derivative wherever du/dt is smooth. Every function is collective. */
#pragma once

#include "assembly/afc/low_order.h"
#include "assembly/assembler.h"

typedef struct {
  Vector lumped;   /* c */
  Matrix storage;  /* M + c - C */
  Matrix jacobian; /* of the stage */
  int revisions;   /* in this stage */
} Chord;

Chord chord_create(const LowOrder *low);
void chord_free(Chord *chord);

/* Turns the low-order system of a stage, which has a shift, into the one with this storage. */
LinearSystem chord_system(Chord *chord, const LowOrder *low, const Assembled *assembled, const Vector *old,
                          const Vector *theta, double length, Vector *load);

/* The bounds hold if c is no less than the mass by which each row's theta and limiter were chosen. But c is
 * known only with the solution. So chord_guess_mass starts a little below the mass that `low` has, and
 * chord_revise_mass lowers that where it proved too high, and returns whether it did. */
void chord_guess_mass(Chord *chord, LowOrder *low);
bool chord_revise_mass(Chord *chord, LowOrder *low);
