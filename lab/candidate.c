#include "lab/candidate.h"

#include "common/memory.h"

#include <glib.h>
#include <string.h>

#include "lab/needs.cl.h"

/* The work sizes and layout that a kernel's source declares as macros. The host cannot read macros, so it
 * runs the kernel in needs.cl, which writes their values here. */
typedef struct {
  cl_int group[2], work[2], transposed;
} Needs;

enum { LARGEST_DECLARATION = 4096 };

/* The lines that are neither blank nor comment. */
static int count_lines(const char *source) {
  g_auto(GStrv) pieces = g_regex_split_simple("(?s)/\\*.*?(?:\\*/|\\z)|//[^\\n]*", source, G_REGEX_RAW, 0);
  SCRATCH char *code = g_strjoinv("", pieces);
  int lines = 0;
  for (char *rest = code, *line; (line = strsep(&rest, "\n"));) lines += *g_strstrip(line) != '\0';
  return lines;
}

/* #line makes the compiler's log count the lines of the kernel's own file. */
static char *complete_source(const Harness *harness, const Experiment *experiment, const char *name,
                             const char *source) {
  Text text = {0};
  harness_add_types(harness, &text);
  for (const char *const *piece = experiment->prelude; *piece; piece++) text_add(&text, "%s", *piece);
  SCRATCH char *quotable = g_strdelimit(text_format("%s", name), "\"\\\r\n", '_');
  text_add(&text, "#line 1 \"%s\"\n%s\n\n", quotable, source);
  text_add(&text, "#define LAB_DIMENSIONS %d\n#line 1 \"after the end of the file\"\n%s",
           experiment->dimensions, LAB_NEEDS_CL);
  return text.data;
}

static Status ask_needs(Harness *harness, cl_kernel question, Array *answer, Needs *needs) {
  const size_t one = 1;
  TRY(array_resize(answer, &harness->queue, sizeof *needs));
  TRY(array_bind(answer, &harness->queue, INTENT_OVERWRITE, question, 0));
  TRY(queue_launch(&harness->queue, WORK_KERNEL, question, 1, &one, &one));
  TRY(array_acquire_for_host(answer, &harness->queue, INTENT_READ));
  memcpy(needs, answer->host, sizeof *needs);
  return OK;
}

static Status read_declarations(Candidate *candidate, Harness *harness, cl_kernel question, int dimensions) {
  Needs needs = {0};
  Array answer = {.model = MEMORY_BUFFERS};
  Status status = ask_needs(harness, question, &answer, &needs);
  array_free(&answer, &harness->queue);
  TRY(status);
  size_t required[3]; /* zeros, unless the kernel has the attribute reqd_work_group_size */
  TRY_CL(clGetKernelWorkGroupInfo, candidate->kernel, harness->device->info.id,
         CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL);
  for (int d = 0; d < 2; d++) {
    candidate->group[d] = required[d] ? required[d] : (size_t)needs.group[d];
    candidate->work[d] = (size_t)needs.work[d];
    const char axis = d ? 'Y' : 'X';
    const size_t most = d < dimensions ? LARGEST_DECLARATION : 1;
    if (!candidate->group[d] || !candidate->work[d] || candidate->group[d] > most ||
        candidate->work[d] > most)
      return fail_at((Place){candidate->name, 0},
                     "GROUP_%c is %d and WORK_%c is %d; in this lab each must be %s%zu", axis,
                     (int)candidate->group[d], axis, needs.work[d], most > 1 ? "from 1 to " : "", most);
  }
  candidate->format = (Format){harness->precision, needs.transposed != 0};
  return OK;
}

static Status read_costs(Candidate *candidate, cl_device_id id) {
  cl_ulong private_bytes, local_bytes, most_local;
  size_t most_items;
  cl_kernel kernel = candidate->kernel;
  TRY_CL(clGetKernelWorkGroupInfo, kernel, id, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof(cl_ulong), &private_bytes,
         NULL);
  TRY_CL(clGetKernelWorkGroupInfo, kernel, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof(cl_ulong), &local_bytes,
         NULL);
  TRY_CL(clGetKernelWorkGroupInfo, kernel, id, CL_KERNEL_WORK_GROUP_SIZE, sizeof most_items, &most_items,
         NULL);
  TRY_CL(clGetDeviceInfo, id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof most_local, &most_local, NULL);
  candidate->private_bytes = private_bytes;
  candidate->local_bytes = local_bytes;
  const size_t items = candidate->group[0] * candidate->group[1];
  if (items > most_items)
    candidate->obstacle =
        text_format("it needs groups of %zu work-items, and the device allows %zu", items, most_items);
  else if (local_bytes > most_local)
    candidate->obstacle = text_format("it needs %zu bytes of local memory, and the device has %zu",
                                      candidate->local_bytes, (size_t)most_local);
  return OK;
}

/* Whether its arguments are an int and then an array for each operand. */
static bool fits_signature(cl_kernel kernel) {
  const int size = 0;
  cl_uint count = 0;
  clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL);
  bool fits = count == 1 + OPERAND_COUNT && clSetKernelArg(kernel, 0, sizeof size, &size) == CL_SUCCESS;
  for (cl_uint i = 1; fits && i < count; i++)
    fits = clSetKernelArg(kernel, i, sizeof(cl_mem), NULL) == CL_SUCCESS;
  return fits;
}

static Status find_kernel(Candidate *candidate, Harness *harness, const Experiment *experiment,
                          const char *source) {
  SCRATCH Status missing = device_kernel(harness->device, source, experiment->name, &candidate->kernel);
  if (!missing && (!candidate->is_users || fits_signature(candidate->kernel))) return OK;
  return fail_at((Place){candidate->name, 0}, "%s; it must define\n  %s",
                 missing ? "it has no kernel of this lab's name"
                         : "its kernel has other arguments than this lab's",
                 experiment->signature);
}

Status candidate_build(Candidate *candidate, Harness *harness, const Experiment *experiment,
                       const char *source) {
  SCRATCH char *complete = complete_source(harness, experiment, candidate->name, source);
  SCOPED(kernel_release) cl_kernel question = NULL;
  Status refusal = device_kernel(harness->device, complete, "lab_needs", &question);
  if (refusal && candidate->is_users && refusal->exit_status == EXIT_DEVICE)
    refusal->exit_status = EXIT_INPUT;
  TRY(status_at((Place){candidate->name, 0}, refusal));
  TRY(find_kernel(candidate, harness, experiment, complete));
  for (int m = 0; m < COUNT_OF(candidate->under); m++)
    TRY(device_kernel(harness->device, complete, experiment->name, &candidate->under[m]));
  TRY(read_declarations(candidate, harness, question, experiment->dimensions));
  TRY(read_costs(candidate, harness->device->info.id));
  candidate->lines = count_lines(source);
  if (!candidate->obstacle || !candidate->is_users) return OK;
  return fail_at((Place){candidate->name, 0}, "%s; make its groups or tiles smaller", candidate->obstacle);
}

void candidate_free(Candidate *candidate) {
  kernel_release(&candidate->kernel);
  for (int m = 0; m < COUNT_OF(candidate->under); m++) kernel_release(&candidate->under[m]);
  free(TAKE(candidate->obstacle));
}
