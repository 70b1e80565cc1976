#include "app/commands/compare/rows.h"

#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

const Measure END_TO_END = {"end_to_end.samples", "from start to exit",
                            "process startup mesh pattern compile system solve output"};
const Measure WARM_RUN = {"samples.total", "in a warm run", "startup mesh pattern system solve output"};
const Measure WARM_BUILD = {"samples.system", "in a warm build", "system"};

Measure rows_measure(const json_t *rows) {
  bool is_solved = false;
  EACH_ITEM (row, rows) {
    if (document_find(row, END_TO_END.samples)) return END_TO_END;
    is_solved |= document_number_at(row, "seconds.solve") > 0;
  }
  return is_solved ? WARM_RUN : WARM_BUILD;
}

Estimate row_time(const json_t *row, Measure measure) {
  SCOPED(samples_free) Samples samples = document_samples_at(row, measure.samples);
  return estimate_median(samples);
}

Estimate row_gain(const json_t *row, const json_t *baseline, Measure measure) {
  SCOPED(samples_free)
  Samples ours = document_samples_at(row, measure.samples),
          theirs = document_samples_at(row == baseline ? NULL : baseline, measure.samples);
  return estimate_gain(ours, theirs);
}

json_t *rows_quickest(const json_t *rows, Measure measure) {
  json_t *best = NULL;
  double least = INFINITY;
  EACH_ITEM (row, rows)
    if (row_time(row, measure).value < least) least = row_time(row, measure).value, best = row;
  return best;
}

/* Sorts out rows that differ only in their memory model. A row of two devices may name a model for each, such
 * as "svm-fine+svm-coarse". */
static Contest find_models(const json_t *rows, Measure measure) {
  Contest found = {0};
  EACH_ITEM (row, rows) {
    const char *memory = document_text_at(row, "compute.memory");
    if (!document_find(row, measure.samples)) continue;
    if (strcmp(memory, "buffers") == 0) found.buffers = row;
    if (strcmp(memory, "mapped") == 0) found.mapped = row;
    if (strstr(memory, "svm")) found.svm = row;
  }
  return found;
}

Contest rows_contest(const json_t *rows, Measure measure) {
  SCOPED(document_destroy) json_t *arrangements = document_split(rows, BY_PLACES);
  Contest best = {0};
  double least = INFINITY;
  EACH_ITEM (alike, arrangements) {
    double sum = 0, count = 0;
    EACH_ITEM (row, alike)
      if (document_find(row, measure.samples)) sum += log(row_time(row, measure).value), count++;
    if (count > 0 && sum / count < least) least = sum / count, best = find_models(alike, measure);
  }
  return best;
}

char *row_device(const json_t *row) {
  const char *given = document_text_at(row, "options.device"), *type = document_text_at(row, "compute.type");
  return isdigit((unsigned char)*given) && *type ? text_format("%s %s", type, given)
                                                 : text_format("%s", given);
}

char *row_name(const json_t *row) {
  SCRATCH char *device = row_device(row);
  return text_format("%s: %s, %s%s", device, document_text_at(row, "compute.memory"),
                     document_text_at(row, "compute.assembly"),
                     strcmp(document_text_at(row, "compute.solver"), "device") == 0 ? ", device solver" : "");
}

void row_set_shares(json_t *row, const json_t *seconds, double copying) {
  json_t *shares = json_deep_copy(seconds), *value;
  const char *stage;
  double total = 0;
  json_object_del(shares, "total");
  json_object_foreach (shares, stage, value) total += json_number_value(value);
  json_object_foreach (shares, stage, value) json_real_set(value, json_number_value(value) / total);
  document_set(row, "shares", shares);
  document_set(row, "copying_share", document_number(copying / total));
}

/* The gain is worked out from the two rows' medians at the path `seconds`, so that it agrees with the table.
 * Its interval is that of the paired rounds, widened if it must be to hold the gain. */
static json_t *warm_gain(const json_t *row, const json_t *baseline, Measure measure, const char *seconds) {
  const Estimate paired = row_gain(row, baseline, measure);
  if (isnan(paired.value)) return json_null();
  const double share = 1 - document_number_at(row, seconds) / document_number_at(baseline, seconds);
  return document_gain((Estimate){share, fmin(paired.low, share), fmax(paired.high, share)});
}

void rows_add_gains(json_t *rows) {
  SCOPED(document_destroy) json_t *arrangements = document_split(rows, BY_DEVICE " " BY_PLACES);
  const Measure measure = rows_measure(rows);
  const json_t *quickest = rows_quickest(rows, measure);
  EACH_ITEM (alike, arrangements) {
    const Contest models = find_models(alike, WARM_BUILD);
    EACH_ITEM (row, alike) {
      if (!document_find(row, WARM_BUILD.samples)) continue;
      const json_t *control = strstr(document_text_at(row, "compute.memory"), "svm") ? models.mapped : NULL;
      document_set(row, "gain",
                   json_pack("{so so so so so}", "system",
                             warm_gain(row, models.buffers, WARM_BUILD, "seconds.system"), "total",
                             warm_gain(row, models.buffers, WARM_RUN, "seconds.total"), "end_to_end",
                             document_gain(row_gain(row, models.buffers, END_TO_END)), "over_mapped",
                             document_gain(row_gain(row, control, measure)), "over_quickest",
                             document_gain(row_gain(row, quickest, measure))));
    }
  }
}
