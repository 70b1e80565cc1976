/* The warm measurements as rows of the document. */
#include "app/commands/compare/rows.h"
#include "app/commands/compare/warm.h"
#include "app/run/summary.h"
#include "common/memory.h"

static json_t *spread(Samples samples) {
  return document_number(samples_quantile(samples, 0.75) - samples_quantile(samples, 0.25));
}

static json_t *list(Samples samples) { return document_numbers(samples.values, samples.count); }

static void add_measurements(json_t *object, const Row *row) {
  double medians[TIME_COUNT];
  for (int t = 0; t < TIME_COUNT; t++) medians[t] = samples_quantile(row->times[t], 0.5);
  const double *work = medians + FIRST_WORK, copies = work[WORK_UPLOAD] + work[WORK_DOWNLOAD];
  const Samples system = row->times[STAGE_SYSTEM], total = row->times[WHOLE_RUN];
  document_set(object, "auto", json_boolean(row->is_automatic));
  document_set(object, "seconds", summary_of_stages(medians));
  document_set(object, "system_seconds", summary_of_work(work));
  document_set(object, "spread", json_pack("{so so}", "system", spread(system), "total", spread(total)));
  document_set(object, "samples", json_pack("{so so}", "system", list(system), "total", list(total)));
  document_set(object, "first",
               json_pack("{so so}", "compile", document_number(row->compile_seconds), "system",
                         document_number(row->first_build_seconds)));
  document_set(object, "transfer_share",
               document_number(copies > 0 ? copies / (copies + work[WORK_KERNEL] + work[WORK_SCATTER]) : 0));
  document_set(object, "difference", document_number(row->difference));
  document_set(object, "agrees",
               json_boolean(row->difference <= rounding_allowance(row->compute.engines[0].precision)));
  document_set(object, "transfers", summary_of_transfers(row->moved));
  SCOPED(document_destroy) json_t *build = json_pack("{sf}", "system", medians[STAGE_SYSTEM]);
  row_set_shares(object, medians[STAGE_SOLVE] > 0 ? json_object_get(object, "seconds") : build,
                 medians[COPYING]);
}

json_t *comparison_describe(const Comparison *comparison) {
  json_t *rows = json_array();
  for (const Row *row = comparison->rows; row < comparison->rows + comparison->row_count; row++) {
    json_t *object = json_pack("{ss sO sO sI}", "status", row->obstacle ? "unsupported" : "ok", "compute",
                               row->label, "options", row->options, "elements",
                               (json_int_t)comparison->opened->mesh->facts.cell_count);
    if (row->obstacle)
      document_set(object, "reason", document_string(row->obstacle->message));
    else
      add_measurements(object, row);
    json_array_append_new(rows, object);
  }
  return rows;
}
