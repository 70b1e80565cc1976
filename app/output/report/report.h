/* The sections of a report. They run on rank 0 alone. */
#pragma once

#include "app/output/report/views.h"
#include "app/page/chart.h"

typedef struct {
  Page *page;
  const Problem *problem;
  const Snapshot *snapshot;
  const Outcome *outcome;
  const json_t *summary;
  const Views *views;
} Report;

void report_problem(const Report *report);

Status report_solution(const Report *report);
Status report_mesh(const Report *report);

void report_results(const Report *report);
void report_rounds(const Report *report);
void report_budgets(const Report *report);
void report_run(const Report *report);

/* A row of a table that has two columns. */
PRINTF_LIKE(3) void report_fact(TextTable *facts, const char *name, const char *format, ...);
