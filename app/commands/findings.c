#include "app/commands/findings.h"

#include "app/output/folder.h"
#include "app/text/document.h"
#include "common/memory.h"

#include <unistd.h>

static Status locate(const Invocation *call, const ResultFolder *folder, const char *ending, char **path) {
  SCRATCH char *name = text_format("%s%s", call->options->command, ending);
  return folder_locate(folder, name, path);
}

static Status check_names(const Invocation *call, const ResultFolder *folder) {
  static const char *const ENDINGS[] = {".csv", ".html", ".json"};
  for (int i = 0; i < COUNT_OF(ENDINGS); i++) {
    SCRATCH char *path = NULL;
    TRY(locate(call, folder, ENDINGS[i], &path));
  }
  return OK;
}

Status findings_open(const Invocation *call, const Problem *problem, ResultFolder **folder) {
  if (call->options->no_files) return OK;
  SCRATCH char *path = options_result_folder(call->options);
  TRY(result_folder_open(path, problem, call->comm, call->log, folder));
  return comm_agree(call->comm, call->comm->rank == 0 ? check_names(call, *folder) : OK);
}

/* Writes the charts, and removes any further ones of an earlier run, which would be taken for this run's. */
static Status write_charts(const Invocation *call, const ResultFolder *folder, const NameList *charts) {
  for (int c = 0;; c++) {
    SCRATCH char *ending = text_format("-%d.svg", c + 1), *path = NULL;
    TRY(locate(call, folder, ending, &path));
    if (c >= charts->count && unlink(path) != 0) return OK;
    if (c >= charts->count) continue;
    SCOPED(draft_discard) Draft draft = {0};
    TRY(draft_open(&draft, path));
    fputs(charts->names[c], draft.stream);
    TRY(draft_commit(&draft));
  }
}

Status findings_write(const Invocation *call, const ResultFolder *folder, const TextTable *table,
                      const Page *page) {
  SCRATCH char *table_path = NULL, *page_path = NULL, *document_path = NULL;
  if (page->keeps_charts) {
    TRY(locate(call, folder, ".json", &document_path));
    TRY(document_write(call->document, document_path));
    TRY(write_charts(call, folder, &page->charts));
  }
  TRY(locate(call, folder, ".csv", &table_path));
  TRY(locate(call, folder, ".html", &page_path));
  TRY(text_table_write_csv(table, table_path));
  TRY(page_write(page, page_path));
  fflush(stdout);
  log_note(call->log, "wrote %s and %s", page_path, document_path ? document_path : table_path);
  return OK;
}
