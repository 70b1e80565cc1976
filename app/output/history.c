/* A transient run's results and budget, step by step, as CSV. */
#include "app/output/writers.h"
#include "app/text/escape.h"
#include "common/memory.h"

/* Fifteen digits, where they are enough, keep 0.1 from becoming 0.10000000000000001. */
static void write_number(double number, char separator, FILE *stream) {
  char digits[32];
  snprintf(digits, sizeof digits, "%.15g", number);
  if (strtod(digits, NULL) != number) snprintf(digits, sizeof digits, "%.17g", number);
  fprintf(stream, "%s%c", digits, separator);
}

void csv_write_row(double first, const double *others, int count, FILE *stream) {
  for (int i = 0; i <= count; i++) write_number(i ? others[i - 1] : first, i < count ? ',' : '\n', stream);
}

static void add_heading(Text *header, const char *name) {
  text_add(header, ",");
  escape_csv(header, name);
}

static Status write_columns(const ResultFolder *folder, const char *name, const Text *header,
                            const History *history, int first, int count) {
  SCOPED(draft_discard) Draft draft = {0};
  TRY(folder_draft(folder, name, folder->comm->rank == 0, &draft));
  if (draft.stream) fprintf(draft.stream, "t%s\n", header->data ? header->data : "");
  for (int i = 0; draft.stream && i < history->row_count; i++) {
    const double *row = history->rows + (size_t)i * history->width;
    csv_write_row(row[0], row + first, count, draft.stream);
  }
  return folder_commit(folder, &draft);
}

Status history_write(const ResultFolder *folder, const Outcome *outcome) {
  const Problem *problem = folder->problem;
  const Budget *budget = &outcome->budget;
  SCOPED(text_free) Text results = {0};
  SCOPED(text_free) Text accounts = {0};
  for (int i = 0; i < problem->result_count; i++) add_heading(&results, problem->results[i].name);
  for (int i = 0; i < budget->count; i++) add_heading(&accounts, budget->accounts[i].name);
  TRY(write_columns(folder, "history.csv", &results, &outcome->history, 1, problem->result_count));
  return write_columns(folder, "budget.csv", &accounts, &outcome->history, 1 + problem->result_count,
                       budget->count);
}
