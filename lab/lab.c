#include "lab/lab.h"

#include "common/file.h"
#include "common/memory.h"
#include "lab/crash.h"

#include <math.h>
#include <string.h>

enum { LARGEST_KERNEL_FILE = 1 << 20 };

typedef struct {
  const LabRequest *request;
  Log *log;
  LabResult *result;
  Harness harness;
  Workload workload;
  int candidate_count;
  Candidate *candidates; /* the user's own first */
  MemoryModel memories[3];
} Lab;

const char *verdict_name(Verdict verdict) {
  static const char *const names[] = {"ok", "wrong", "unsupported"};
  return names[verdict];
}

static Status find_experiment(const char *name, const Experiment **found) {
  const Experiment *const all[] = {&INTEGRATION_EXPERIMENT, &MATMUL_EXPERIMENT, &CONVOLUTION_EXPERIMENT};
  SCOPED(text_free) Text names = {0};
  for (int i = 0; i < COUNT_OF(all); i++) {
    *found = all[i];
    if (strcasecmp(name, all[i]->name) == 0) return OK;
    text_add(&names, "%s%s", i ? ", " : "", all[i]->name);
  }
  return fail(EXIT_INPUT, "there is no lab \"%s\"; choose one of: %s", name, names.data);
}

static Status choose_device(const LabRequest *request, Log *log, DeviceInfo *device) {
  SCOPED(catalogue_free) Catalogue catalogue = {0};
  TRY(catalogue_read(&catalogue));
  catalogue_warn(&catalogue, log);
  const Precision precision = request->precision_is_given ? request->precision : PRECISION_SINGLE;
  const DeviceInfo *chosen = NULL;
  if (strcasecmp(request->device, "auto") == 0)
    free(catalogue_find_able(&catalogue, "gpu", precision, request->memory, 0, &chosen));
  if (!chosen) TRY(catalogue_find_able(&catalogue, request->device, precision, request->memory, 0, &chosen));
  *device = *chosen;
  return OK;
}

static Status choose_precision(const Lab *lab) {
  LabResult *result = lab->result;
  const bool has_double = result->experiment->has_double;
  if (!lab->request->precision_is_given) {
    result->precision = has_double && result->device.fp64 ? PRECISION_DOUBLE : PRECISION_SINGLE;
    if (has_double && !result->device.fp64)
      log_warning(lab->log, "%s has no double precision, so the lab runs in single", result->device.name);
    return OK;
  }
  result->precision = lab->request->precision;
  if (result->precision == PRECISION_DOUBLE && !has_double)
    return fail(EXIT_INPUT, "lab %s is in single precision; leave out --precision", result->experiment->name);
  return OK;
}

static Status choose_memories(Lab *lab) {
  const MemoryModel compared[] = {MEMORY_BUFFERS, MEMORY_SVM_COARSE, MEMORY_SVM_FINE};
  const MemoryModel wanted = lab->request->memory;
  memcpy(lab->memories, compared, sizeof compared);
  lab->result->memory_count =
      wanted == MEMORY_AUTO && lab->result->experiment->compares_memory ? COUNT_OF(compared) : 1;
  return wanted == MEMORY_AUTO ? OK : device_memory_model(&lab->result->device, wanted, &lab->memories[0]);
}

static Status add_candidate(Lab *lab, const char *name, const char *source, bool is_users) {
  Candidate *candidate = APPEND(lab->candidates, lab->candidate_count);
  *candidate = (Candidate){.name = name, .is_users = is_users};
  return candidate_build(candidate, &lab->harness, lab->result->experiment, source);
}

/* The user's kernel is compiled first, so that its errors show without a wait. */
static Status build_candidates(Lab *lab) {
  const char *path = lab->request->kernel_path;
  if (path) {
    SCRATCH char *source = NULL;
    size_t length;
    TRY(file_read(path, LARGEST_KERNEL_FILE, &source, &length));
    if (strlen(source) < length) return fail_at((Place){path, 0}, "it is not plain text; save it as UTF-8");
    const char mark[] = "\xef\xbb\xbf"; /* a compiler allows a byte order mark only before all else */
    TRY(add_candidate(lab, path, source + (strncmp(source, mark, strlen(mark)) ? 0 : strlen(mark)), true));
  }
  for (const Rung *rung = lab->result->experiment->rungs; rung->name; rung++)
    TRY(add_candidate(lab, rung->name, rung->source, false));
  return OK;
}

/* Rounds `size` up to a multiple of what one work-group covers in each kernel, so that no kernel needs a
 * bounds check. */
static long whole_groups(const Lab *lab, long size) {
  long unit = 1;
  for (int i = 0; i < lab->candidate_count; i++)
    for (int d = 0; d < 2; d++) {
      const long span = (long)(lab->candidates[i].group[d] * lab->candidates[i].work[d]), step = unit;
      while (unit % span) unit += step;
    }
  return (size + unit - 1) / unit * unit;
}

/* The size is checked before the kernels compile, and again once they have rounded it. */
static Status prepare(Lab *lab) {
  LabResult *result = lab->result;
  const Experiment *experiment = result->experiment;
  const long usual = result->device.type == DEVICE_CPU ? experiment->cpu_size : experiment->gpu_size;
  const long asked = lab->request->size ? lab->request->size : usual;
  TRY(workload_plan(&lab->workload, experiment, asked, &result->device, result->precision));
  log_note(lab->log, "compiling the kernels for %s", result->device.name);
  TRY(harness_open(&result->device, result->precision, &lab->harness));
  TRY(build_candidates(lab));
  result->size = whole_groups(lab, asked);
  if (result->size != asked)
    log_warning(lab->log, "size %ld is rounded up to %ld, to fill every kernel's work-groups", asked,
                result->size);
  TRY(workload_plan(&lab->workload, experiment, result->size, &result->device, result->precision));
  workload_fill(&lab->workload);
  TRY(ceiling_measure(&lab->harness, lab->workload.bytes, &result->ceiling));
  result->attainable = fmin(result->ceiling.flops,
                            result->ceiling.bandwidth * lab->workload.flops / (double)lab->workload.bytes);
  return OK;
}

static Status judge(Lab *lab, const Candidate *candidate, LabRow *row) {
  MemoryModel model;
  SCRATCH Status lack = device_memory_model(&lab->result->device, row->memory, &model);
  if (lack || candidate->obstacle) {
    row->verdict = VERDICT_UNSUPPORTED;
    row->reason = text_format("%s", lack ? lack->message : candidate->obstacle);
    return OK;
  }
  log_note(lab->log, "timing %s with %s", candidate->name, MEMORY_NAMES[model]);
  if (candidate->is_users && lab->result->device.type == DEVICE_CPU) crash_blame_kernel();
  Status status = trial_run(&lab->harness, &lab->workload, candidate, model, lab->request->repeat,
                            row->seconds, &row->reason);
  row->verdict = row->reason ? VERDICT_WRONG : VERDICT_OK;
  return status_at((Place){candidate->name, 0}, status);
}

/* Works out rates and shares from a row's times. `first` is the same kernel's row under buffers, which the
 * gain is measured against. */
static void derive_figures(const Lab *lab, const LabRow *first, LabRow *row) {
  double *seconds = row->seconds;
  for (int kind = 0; row->verdict != VERDICT_OK && kind < TIME_COUNT; kind++) seconds[kind] = NAN;
  row->gflops_total = 1e-9 * lab->workload.flops / seconds[TIME_TOTAL];
  row->gflops_alone = 1e-9 * lab->workload.flops / seconds[TIME_ALONE];
  row->ceiling_share = 1e9 * row->gflops_alone / lab->result->attainable;
  row->transfer_share = (seconds[TIME_UPLOAD] + seconds[TIME_DOWNLOAD]) / seconds[TIME_TOTAL];
  row->overhead = seconds[TIME_TOTAL] / seconds[TIME_ALONE] - 1;
  row->gain = row == first ? NAN : 1 - seconds[TIME_TOTAL] / first->seconds[TIME_TOTAL];
}

static Status score(Lab *lab, const Candidate *candidate) {
  for (int m = 0; m < lab->result->memory_count; m++) {
    LabRow *row = APPEND(lab->result->rows, lab->result->row_count);
    *row = (LabRow){.kernel = candidate->name,
                    .memory = lab->memories[m],
                    .private_bytes = candidate->private_bytes,
                    .local_bytes = candidate->local_bytes,
                    .lines = candidate->lines};
    TRY(judge(lab, candidate, row));
    derive_figures(lab, row - m, row);
  }
  return OK;
}

static void lab_close(Lab *lab) {
  for (int i = 0; i < lab->candidate_count; i++) candidate_free(&lab->candidates[i]);
  free(lab->candidates);
  workload_free(&lab->workload);
  harness_close(&lab->harness);
}

Status lab_run(const LabRequest *request, Log *log, LabResult *result) {
  SCOPED(lab_close) Lab lab = {.request = request, .log = log, .result = result};
  TRY(find_experiment(request->name, &result->experiment));
  TRY(choose_device(request, log, &result->device));
  TRY(choose_precision(&lab));
  TRY(choose_memories(&lab));
  TRY(prepare(&lab));
  const int first_rung = request->kernel_path ? 1 : 0;
  for (int i = 0; i < lab.candidate_count; i++)
    TRY(score(&lab, &lab.candidates[(first_rung + i) % lab.candidate_count]));
  device_note_timing(lab.harness.device, log);
  return OK;
}

void lab_result_free(LabResult *result) {
  for (int i = 0; i < result->row_count; i++) free(result->rows[i].reason);
  free(result->rows);
  *result = (LabResult){0};
}
