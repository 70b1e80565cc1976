/* What a solve found, as plain numbers that are the same on every rank. */
#pragma once

#include "common/problem/problem.h"

typedef enum {
  ACCOUNT_STORAGE,
  ACCOUNT_BOUNDARY,
  ACCOUNT_SOURCE,
  ACCOUNT_WELL,
  ACCOUNT_REACTION,
  ACCOUNT_UNCONSERVED
} AccountKind;

/* One line of the budget. Gains of the domain are positive, and storage is a loss, so the lines add up to
 * zero. */
typedef struct {
  AccountKind kind;
  char *name;
  double rate;  /* now */
  double total; /* since the start of a transient run */
} Account;

typedef struct {
  int count;
  Account *accounts;
  double relative; /* what storage, boundaries, sources and reaction leave over, against their size */
} Budget;

typedef struct {
  int64_t unknowns;
  int iterations; /* of linear solves, over the whole run */
  int nonlinear_iterations;
  int steps, rejected_steps;
  int integrations, factorisations; /* passes over the elements, and preconditioner set-ups */
  double residual;                  /* relative and true, after the last solve */
  bool at_rounding_floor;           /* accepted because rounding allows no less */
  char method[64];
  int linear_count, nonlinear_count;
  double *linear_residuals;    /* [linear_count]: relative, through the last linear solve */
  double *nonlinear_residuals; /* [nonlinear_count]: relative, through the last nonlinear solve */
} Convergence;

/* A row for the start and for each step of a transient run. */
typedef struct {
  int row_count;
  int width;    /* 1 + results + accounts */
  double *rows; /* [row_count][width]: t, each result, each account's rate */
} History;

typedef struct {
  double minimum, maximum; /* of u */
  double *results;         /* [slot_count]: final, or as `over` asks; then those of the fields' problems */
  Budget budget;
  Convergence convergence;
  History history;
} Outcome;

void budget_free(Budget *budget);
void outcome_free(Outcome *outcome);
