/* A transient run's results and budget, step by step, as CSV. */
#include "app/output/writers.h"
#include "app/text/escape.h"
#include "common/memory.h"
#include "common/numbers.h"

static void write_numbers(const double *numbers, int count, FILE *stream) {
  for (int i = 0; i < count; i++) fprintf(stream, ",%s", number_exact(numbers[i]).text);
}

static void add_heading(Text *header, const char *start, const char *end) {
  SCRATCH char *heading = text_format("%s%s", start, end);
  text_add(header, ",");
  escape_csv(header, heading);
}

/* Writes one CSV file. Each line has the time, then `count` columns of the history from `first` on, and then
 * `total_count` running totals. */
static Status write_columns(const ResultFolder *folder, const char *name, const Text *header,
                            const History *history, int first, int count, int total_count) {
  SCOPED(draft_discard) Draft draft = {0};
  TRY(folder_draft(folder, name, folder->comm->rank == 0, &draft));
  if (draft.stream) fprintf(draft.stream, "t%s\n", header->data ? header->data : "");
  for (int i = 0; draft.stream && i < history->row_count; i++) {
    const double *row = history_row(history, i);
    fputs(number_exact(row[0]).text, draft.stream);
    write_numbers(row + first, count, draft.stream);
    write_numbers(history->running + (size_t)i * total_count, total_count, draft.stream);
    fputc('\n', draft.stream);
  }
  return folder_commit(folder, &draft);
}

Status history_write(const ResultFolder *folder, const Outcome *outcome) {
  const Problem *problem = folder->problem;
  const History *history = &outcome->history;
  SCOPED(text_free) Text results = {0};
  SCOPED(text_free) Text accounts = {0};
  for (int i = 0; i < problem->result_count; i++) add_heading(&results, problem->results[i].name, "");
  for (int i = 0; i < problem->result_count; i++)
    if (problem->results[i].over == OVER_INTEGRAL) add_heading(&results, problem->results[i].name, ":total");

  /* The accounts of all equations follow the results in each row, in the order of the equations. */
  int account_count = 0;
  for (int e = 0; e < outcome->count; e++) {
    const Budget *budget = &outcome->equations[e].budget;
    SCRATCH char *owner = text_format("%s: ", problem->equations[e].name);
    for (int i = 0; i < budget->count; i++)
      add_heading(&accounts, problem_names_equations(problem) ? owner : "", budget->accounts[i].name);
    account_count += budget->count;
  }
  TRY(write_columns(folder, "history.csv", &results, history, 1, problem->result_count,
                    history->integral_count));
  return write_columns(folder, "budget.csv", &accounts, history, 1 + problem->result_count, account_count, 0);
}
