#include "app/commands/findings.h"

#include "app/output/folder.h"
#include "common/memory.h"

static Status locate(const Invocation *call, const ResultFolder *folder, char **table_path,
                     char **page_path) {
  SCRATCH char *table_name = text_format("%s.csv", call->options->command);
  SCRATCH char *page_name = text_format("%s.html", call->options->command);
  TRY(folder_locate(folder, table_name, table_path));
  return folder_locate(folder, page_name, page_path);
}

Status findings_open(const Invocation *call, const Problem *problem, ResultFolder **folder) {
  if (call->options->no_files) return OK;
  SCRATCH char *path = options_result_folder(call->options), *table_path = NULL, *page_path = NULL;
  TRY(result_folder_open(path, problem, call->comm, call->log, folder));
  return comm_agree(call->comm, call->comm->rank == 0 ? locate(call, *folder, &table_path, &page_path) : OK);
}

Status findings_write(const Invocation *call, const ResultFolder *folder, const TextTable *table,
                      const Page *page) {
  SCRATCH char *table_path = NULL, *page_path = NULL;
  TRY(locate(call, folder, &table_path, &page_path));
  TRY(text_table_write_csv(table, table_path));
  TRY(page_write(page, page_path));
  fflush(stdout);
  log_note(call->log, "wrote %s and %s", page_path, table_path);
  return OK;
}
