/* The linear system as two Matrix Market files. */
#include "app/output/writers.h"
#include "common/memory.h"
#include "common/text.h"

#include <inttypes.h>

Status mtx_write(const ResultFolder *folder, const Output *output, const GatheredSystem *system) {
  const bool writes = folder->comm->rank == 0;
  SCRATCH char *stem = file_stem(output->path), *load_name = text_format("%s_rhs.mtx", stem);
  SCOPED(draft_discard) Draft matrix = {0};
  SCOPED(draft_discard) Draft load = {0};
  TRY(folder_draft(folder, output->path, writes, &matrix));
  TRY(folder_draft(folder, load_name, writes, &load));
  if (writes) {
    fprintf(matrix.stream,
            "%%%%MatrixMarket matrix coordinate real general\n%" PRId64 " %" PRId64 " %" PRId64 "\n",
            system->size, system->size, system->entry_count);
    for (const Triplet *entry = system->entries; entry < system->entries + system->entry_count; entry++)
      fprintf(matrix.stream, "%d %d %.17g\n", entry->row + 1, entry->column + 1, entry->value);
    fprintf(load.stream, "%%%%MatrixMarket matrix array real general\n%" PRId64 " 1\n", system->size);
    for (int64_t row = 0; row < system->size; row++) fprintf(load.stream, "%.17g\n", system->load[row]);
  }
  TRY(folder_commit(folder, &matrix));
  return folder_commit(folder, &load);
}
