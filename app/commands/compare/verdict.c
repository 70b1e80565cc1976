/* What the measurements mean. */
#include "app/commands/compare/comparison.h"
#include "common/text.h"

#include <glib.h>
#include <math.h>
#include <string.h>

bool row_agrees(const Row *row) {
  return row->difference <= rounding_allowance(row->compute.engines[0].precision);
}

/* Noise is the two interquartile ranges together, and at least 1%. */
static Gain gain_over(const Row *row, const Row *baseline, int time) {
  if (!baseline || baseline == row) return (Gain){NAN, false};
  const Timing ours = row->times[time], theirs = baseline->times[time];
  const double saved = theirs.median - ours.median, noise = ours.high - ours.low + theirs.high - theirs.low;
  return (Gain){saved / theirs.median, fabs(saved) <= fmax(noise, 0.01 * theirs.median)};
}

/* Of the rows on one device whose memory model and places for assembly and solver start with these words; or
 * null. */
static const Row *fastest(const Comparison *comparison, const char *device, const char *memory,
                          const char *assembly, const char *solver) {
  const Row *best = NULL;
  for (const Row *row = comparison->rows; row < comparison->rows + comparison->row_count; row++) {
    const bool fits = !row->obstacle && strcmp(row->device, device) == 0 &&
                      g_str_has_prefix(row_label(row, "memory"), memory) &&
                      g_str_has_prefix(row_label(row, "assembly"), assembly) &&
                      g_str_has_prefix(row_label(row, "solver"), solver);
    if (fits && (!best || row->times[STAGE_SYSTEM].median < best->times[STAGE_SYSTEM].median)) best = row;
  }
  return best;
}

Gain gain_over_buffers(const Comparison *comparison, const Row *row, int time) {
  return gain_over(
      row, fastest(comparison, row->device, "buffers", row_label(row, "assembly"), row_label(row, "solver")),
      time);
}

double row_transfer_share(const Row *row) {
  const Timing *work = row->times + FIRST_WORK;
  const double transfers = work[WORK_UPLOAD].median + work[WORK_DOWNLOAD].median;
  return transfers > 0 ? transfers / (transfers + work[WORK_KERNEL].median + work[WORK_SCATTER].median) : 0;
}

static void add_outcome(Text *text, Gain gain) {
  if (gain.is_tie)
    text_add(text, "ties");
  else
    text_add(text, "takes %.0f%% %s time", 100 * fabs(gain.share), gain.share > 0 ? "less" : "more");
}

static void add_verdict(Text *text, const Comparison *comparison, const char *device) {
  const Row *best = fastest(comparison, device, "", "", "");
  if (!best) return;
  const char *solver = row_label(best, "solver");
  const Row *svm = fastest(comparison, device, "svm", "", solver),
            *buffers = fastest(comparison, device, "buffers", "", solver);
  text_add(text, "%s: %s with assembly on the %s built the system soonest, in %.2f ms.",
           row_label(best, "device"), row_label(best, "memory"), row_label(best, "assembly"),
           1e3 * best->times[STAGE_SYSTEM].median);
  if (svm && buffers) {
    text_add(text, " Against buffers, each at its best, SVM ");
    add_outcome(text, gain_over(svm, buffers, STAGE_SYSTEM));
    text_add(text, " on the system and ");
    add_outcome(text, gain_over(svm, buffers, WHOLE_RUN));
    text_add(text, " on the whole run.");
  }
  text_add(text, "\n");
}

char *comparison_verdicts(const Comparison *comparison) {
  Text text = {0};
  text_add(&text, "%s", "");
  for (int r = 0; r < comparison->row_count; r++)
    if (r == 0 || strcmp(comparison->rows[r].device, comparison->rows[r - 1].device) != 0)
      add_verdict(&text, comparison, comparison->rows[r].device);
  if (comparison->options->repeat < 3)
    text_add(&text, "Fewer than three runs cannot tell a gain from noise.\n");
  return text.data;
}
