#include "lab/entrant.h"

#include "common/memory.h"

#include <glib.h>
#include <string.h>

#include "lab/needs.cl.h"

/* What needs.cl answers. */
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
static char *complete_source(const Bench *bench, const Experiment *experiment, const char *name,
                             const char *source) {
  Text text = {0};
  bench_add_types(bench, &text);
  for (const char *const *piece = experiment->prelude; *piece; piece++) text_add(&text, "%s", *piece);
  SCRATCH char *quotable = g_strdelimit(text_format("%s", name), "\"\\\r\n", '_');
  text_add(&text, "#line 1 \"%s\"\n%s\n\n", quotable, source);
  text_add(&text, "#define LAB_DIMENSIONS %d\n#line 1 \"after the end of the file\"\n%s",
           experiment->dimensions, LAB_NEEDS_CL);
  return text.data;
}

static Status ask_needs(Bench *bench, cl_kernel question, Array *answer, Needs *needs) {
  const size_t one = 1;
  TRY(array_resize(answer, &bench->queue, sizeof *needs));
  TRY(array_bind(answer, &bench->queue, INTENT_OVERWRITE, question, 0));
  TRY(queue_launch(&bench->queue, WORK_KERNEL, question, 1, &one, &one));
  TRY(array_acquire_for_host(answer, &bench->queue, INTENT_READ));
  memcpy(needs, answer->host, sizeof *needs);
  return OK;
}

static Status read_declarations(Entrant *entrant, Bench *bench, cl_kernel question, int dimensions) {
  Needs needs = {0};
  Array answer = {.model = MEMORY_BUFFERS};
  Status status = ask_needs(bench, question, &answer, &needs);
  array_free(&answer, &bench->queue);
  TRY(status);
  size_t required[3]; /* zeros, unless the kernel has the attribute reqd_work_group_size */
  TRY_CL(clGetKernelWorkGroupInfo, entrant->kernel, bench->device->info.id, CL_KERNEL_COMPILE_WORK_GROUP_SIZE,
         sizeof required, required, NULL);
  for (int d = 0; d < 2; d++) {
    entrant->group[d] = required[d] ? required[d] : (size_t)needs.group[d];
    entrant->work[d] = (size_t)needs.work[d];
    const size_t most = d < dimensions ? LARGEST_DECLARATION : 1;
    if (!entrant->group[d] || !entrant->work[d] || entrant->group[d] > most || entrant->work[d] > most)
      return fail_at((Place){entrant->name, 0},
                     "GROUP_%c is %d and WORK_%c is %d; in this lab each must be %s%zu", "XY"[d],
                     (int)entrant -> group[d], "XY"[d], needs.work[d], most > 1 ? "from 1 to " : "", most);
  }
  entrant->format = (Format){bench->precision, needs.transposed != 0};
  return OK;
}

static Status read_costs(Entrant *entrant, cl_device_id id) {
  cl_ulong private_bytes, local_bytes, most_local;
  size_t most_items;
  cl_kernel kernel = entrant->kernel;
  TRY_CL(clGetKernelWorkGroupInfo, kernel, id, CL_KERNEL_PRIVATE_MEM_SIZE, sizeof(cl_ulong), &private_bytes,
         NULL);
  TRY_CL(clGetKernelWorkGroupInfo, kernel, id, CL_KERNEL_LOCAL_MEM_SIZE, sizeof(cl_ulong), &local_bytes,
         NULL);
  TRY_CL(clGetKernelWorkGroupInfo, kernel, id, CL_KERNEL_WORK_GROUP_SIZE, sizeof most_items, &most_items,
         NULL);
  TRY_CL(clGetDeviceInfo, id, CL_DEVICE_LOCAL_MEM_SIZE, sizeof most_local, &most_local, NULL);
  entrant->private_bytes = private_bytes;
  entrant->local_bytes = local_bytes;
  const size_t items = entrant->group[0] * entrant->group[1];
  if (items > most_items)
    entrant->obstacle =
        text_format("it needs groups of %zu work-items, and the device allows %zu", items, most_items);
  else if (local_bytes > most_local)
    entrant->obstacle = text_format("it needs %zu bytes of local memory, and the device has %zu",
                                    entrant->local_bytes, (size_t)most_local);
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

static Status find_kernel(Entrant *entrant, Bench *bench, const Experiment *experiment, const char *source) {
  SCRATCH Status missing = device_kernel(bench->device, source, experiment->name, &entrant->kernel);
  if (!missing && (!entrant->is_own || fits_signature(entrant->kernel))) return OK;
  return fail_at((Place){entrant->name, 0}, "%s; it must define\n  %s",
                 missing ? "it has no kernel of this lab's name"
                         : "its kernel has other arguments than this lab's",
                 experiment->signature);
}

Status entrant_build(Entrant *entrant, Bench *bench, const Experiment *experiment, const char *source) {
  SCRATCH char *complete = complete_source(bench, experiment, entrant->name, source);
  SCOPED(kernel_release) cl_kernel question = NULL;
  Status refusal = device_kernel(bench->device, complete, "lab_needs", &question);
  if (refusal && entrant->is_own && refusal->exit_status == EXIT_DEVICE) refusal->exit_status = EXIT_INPUT;
  TRY(status_at((Place){entrant->name, 0}, refusal));
  TRY(find_kernel(entrant, bench, experiment, complete));
  TRY(read_declarations(entrant, bench, question, experiment->dimensions));
  TRY(read_costs(entrant, bench->device->info.id));
  entrant->lines = count_lines(source);
  if (!entrant->obstacle || !entrant->is_own) return OK;
  return fail_at((Place){entrant->name, 0}, "%s; make its groups or tiles smaller", entrant->obstacle);
}

void entrant_free(Entrant *entrant) {
  kernel_release(&entrant->kernel);
  free(TAKE(entrant->obstacle));
}
