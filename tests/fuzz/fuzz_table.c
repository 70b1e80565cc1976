/* Parses a CSV table and looks a value up in it. */
#include "app/input/table_file.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  SCRATCH char *text = fuzz_text(data, size);
  SCOPED(table_free) Table table = {0};
  SCRATCH Status failure = table_parse("fuzz.csv", text, &table);
  if (failure) return 0;
  for (int a = 0; a < table.dimension; a++)
    for (int i = 1; i < table.counts[a]; i++)
      if (!(table.axes[a][i - 1] < table.axes[a][i])) abort();
  table_value(&table, TABLE_VALUE, 0.5, 0.5);
  return 0;
}
