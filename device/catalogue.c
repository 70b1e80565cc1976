#include "device/catalogue.h"

#include "common/memory.h"
#include "common/text.h"
#include "device/driver_crash.h"

#include <glib.h>
#include <string.h>

enum { MOST_PLATFORMS = 32, MOST_DEVICES = 64 };

const char *device_type_name(DeviceType type) {
  static const char *const names[] = {"cpu", "gpu", "other"};
  return names[type];
}

typedef struct {
  cl_device_id id;
  cl_int failure; /* of any question so far */
} Interview;

/* The answer stays zero when the device does not know the question. */
static void ask(Interview *interview, cl_device_info question, size_t size, void *answer) {
  const cl_int code = clGetDeviceInfo(interview->id, question, size, answer, NULL);
  if (code != CL_SUCCESS && code != CL_INVALID_VALUE) interview->failure = code;
}

static cl_ulong ask_long(Interview *interview, cl_device_info question) {
  cl_ulong answer = 0;
  ask(interview, question, sizeof answer, &answer);
  return answer;
}

static cl_uint ask_int(Interview *interview, cl_device_info question) {
  cl_uint answer = 0;
  ask(interview, question, sizeof answer, &answer);
  return answer;
}

static Status describe(cl_device_id id, DeviceInfo *device) {
  TRY_CL(clGetDeviceInfo, id, CL_DEVICE_NAME, sizeof device->name, device->name, NULL);
  TRY_CL(clGetDeviceInfo, id, CL_DEVICE_VERSION, sizeof device->version, device->version, NULL);
  const double version =
      g_str_has_prefix(device->version, "OpenCL ") ? g_ascii_strtod(device->version + 7, NULL) : 0;
  Interview interview = {id, CL_SUCCESS};
  const cl_device_type type = ask_long(&interview, CL_DEVICE_TYPE);
  const cl_device_svm_capabilities svm = version >= 2 ? ask_long(&interview, CL_DEVICE_SVM_CAPABILITIES) : 0;
  device->id = id;
  device->type = type & CL_DEVICE_TYPE_GPU   ? DEVICE_GPU
                 : type & CL_DEVICE_TYPE_CPU ? DEVICE_CPU
                                             : DEVICE_OTHER;
  device->fp64 = ask_long(&interview, CL_DEVICE_DOUBLE_FP_CONFIG) != 0;
  device->svm_coarse = svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  device->svm_fine = svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  device->unified = ask_int(&interview, CL_DEVICE_HOST_UNIFIED_MEMORY);
  device->compute_units = (int)ask_int(&interview, CL_DEVICE_MAX_COMPUTE_UNITS);
  device->vector_bytes = (int)(ask_int(&interview, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT) * sizeof(float));
  device->memory = ask_long(&interview, CL_DEVICE_GLOBAL_MEM_SIZE);
  device->local_memory = ask_long(&interview, CL_DEVICE_LOCAL_MEM_SIZE);
  ask(&interview, CL_DRIVER_VERSION, sizeof device->driver, device->driver);
  device->largest_allocation = ask_long(&interview, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  device->defect = version < 1.2                               ? "is too old: OpenCL 1.2 or later is needed"
                   : !ask_int(&interview, CL_DEVICE_AVAILABLE) ? "is not available"
                   : !ask_int(&interview, CL_DEVICE_COMPILER_AVAILABLE) ? "has no OpenCL compiler"
                                                                        : NULL;
  return opencl_check(interview.failure, "clGetDeviceInfo");
}

static void leave_out(Catalogue *catalogue, const char *what, const char *platform, Status failure) {
  name_list_add(&catalogue->troubles, "%s OpenCL platform \"%s\" is left out: %s", what, platform,
                failure->message);
  free(failure);
}

static Status add_platform(Catalogue *catalogue, cl_platform_id platform, DeviceInfo *common) {
  cl_device_id ids[MOST_DEVICES];
  cl_uint count = 0;
  TRY_CL(clGetPlatformInfo, platform, CL_PLATFORM_NAME, sizeof common->platform, common->platform, NULL);
  const cl_int code = clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count);
  if (code == CL_DEVICE_NOT_FOUND) return OK;
  TRY(opencl_check(code, "clGetDeviceIDs"));
  for (cl_uint i = 0; i < SMALLER(count, MOST_DEVICES); i++) {
    DeviceInfo device = *common;
    device.index = catalogue->count;
    Status failure = describe(ids[i], &device);
    if (failure)
      leave_out(catalogue, "a device of the", common->platform, failure);
    else
      *APPEND(catalogue->devices, catalogue->count) = device;
  }
  return OK;
}

#define GPU_DRIVERS                                                                                         \
  "nvidia-opencl-icd, intel-opencl-icd, or for an AMD GPU or APU rocm-opencl-icd (on older systems ROCm's " \
  "own rocm-opencl-runtime, or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi)"

static void add_troubles(const Catalogue *catalogue, Text *text) {
  for (int i = 0; i < catalogue->troubles.count; i++)
    text_add(text, ". Also, %s", catalogue->troubles.names[i]);
}

Status catalogue_read(Catalogue *catalogue) {
  cl_platform_id platforms[MOST_PLATFORMS];
  cl_uint count = 0;
  driver_crash_watch();
  if (clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS) count = 0;
  for (cl_uint i = 0; i < SMALLER(count, MOST_PLATFORMS); i++) {
    DeviceInfo common = {.platform = "?"};
    Status failure = add_platform(catalogue, platforms[i], &common);
    if (failure) leave_out(catalogue, "the", common.platform, failure);
  }
  if (catalogue->count > 0) return OK;
  SCOPED(text_free) Text message = {0};
  text_add(&message,
           "no OpenCL device found; install a driver: the package pocl-opencl-icd runs on any CPU, and a "
           "GPU needs " GPU_DRIVERS
           ". If one is installed it did not load, as happens under a tight ulimit -v");
  add_troubles(catalogue, &message);
  return fail(EXIT_DEVICE, "%s", message.data);
}

void catalogue_warn(const Catalogue *catalogue, Log *log) {
  for (int i = 0; i < catalogue->troubles.count; i++) log_warning(log, "%s", catalogue->troubles.names[i]);
}

void catalogue_free(Catalogue *catalogue) {
  free(catalogue->devices);
  name_list_free(&catalogue->troubles);
  *catalogue = (Catalogue){0};
}

static bool fits(const DeviceInfo *device, const char *choice) {
  if (strcasecmp(choice, "auto") == 0) return true;
  if (choice[strspn(choice, "0123456789")] == '\0')
    return *choice && strtol(choice, NULL, 10) == device->index;
  if (strcasecmp(choice, "cpu") == 0) return device->type == DEVICE_CPU;
  if (strcasecmp(choice, "gpu") == 0) return device->type == DEVICE_GPU;
  return strcasestr(device->name, choice) || strcasestr(device->platform, choice);
}

static Status no_such_device(const Catalogue *catalogue, const char *choice) {
  SCOPED(text_free) Text list = {0};
  for (int i = 0; i < catalogue->count; i++)
    text_add(&list, "%s%d (%s) %s", i ? "; " : "", i, device_type_name(catalogue->devices[i].type),
             catalogue->devices[i].name);
  if (strcasecmp(choice, "gpu") == 0) text_add(&list, ". A GPU needs its driver: " GPU_DRIVERS);
  /* mpirun looks for devices too, and Khronos's loader then cuts this list off after its first driver. */
  if (getenv("OCL_ICD_FILENAMES") && getenv("OMPI_COMM_WORLD_SIZE"))
    text_add(&list,
             ". If mpirun hides a driver of OCL_ICD_FILENAMES, set HWLOC_COMPONENTS=-opencl before it");
  return fail(EXIT_DEVICE, "no OpenCL device fits \"%s\"; choose auto or one of: %s", choice, list.data);
}

static Status check_able(const DeviceInfo *device, Precision precision, MemoryModel memory) {
  if (device->defect)
    return fail(EXIT_DEVICE, "%s (%s, %s) %s; choose another --device, or install another driver",
                device->name, device->platform, device->version, device->defect);
  TRY(device_check_precision(device, precision));
  return device_memory_model(device, memory, &memory);
}

Status catalogue_find_able(const Catalogue *catalogue, const char *choice, Precision precision,
                           MemoryModel memory, int turn, const DeviceInfo **device) {
  const DeviceInfo *able[MOST_DEVICES], *unable = NULL;
  int count = 0;
  for (int i = 0; i < catalogue->count && count < MOST_DEVICES; i++) {
    const DeviceInfo *candidate = &catalogue->devices[i];
    if (!fits(candidate, choice)) continue;
    SCRATCH Failure *lack = check_able(candidate, precision, memory);
    if (lack && (!unable || (unable->defect && !candidate->defect))) unable = candidate;
    if (!lack && (count == 0 || strcmp(candidate->platform, able[0]->platform) == 0))
      able[count++] = candidate;
  }
  if (count == 0) return unable ? check_able(unable, precision, memory) : no_such_device(catalogue, choice);
  *device = able[turn % count];
  return OK;
}

/* Where host and device share memory, the model that copies nothing and maps least wins. Across a bus nothing
 * beats copying through pinned memory. docs/performance.md has the measurements. */
static MemoryModel fastest_model(const DeviceInfo *device) {
  if (!device->unified) return MEMORY_BUFFERS;
  return device->svm_fine ? MEMORY_SVM_FINE : MEMORY_MAPPED;
}

Status device_memory_model(const DeviceInfo *device, MemoryModel wanted, MemoryModel *model) {
  *model = wanted;
  if (wanted == MEMORY_AUTO) *model = fastest_model(device);
  if (wanted == MEMORY_SVM) *model = device->svm_fine ? MEMORY_SVM_FINE : MEMORY_SVM_COARSE;
  if ((*model != MEMORY_SVM_FINE || device->svm_fine) && (*model != MEMORY_SVM_COARSE || device->svm_coarse))
    return OK;
  return fail(EXIT_DEVICE, "%s has no %s memory; it has: buffers, mapped%s", device->name,
              MEMORY_NAMES[wanted], device->svm_coarse ? ", svm-coarse" : "");
}

Status device_check_precision(const DeviceInfo *device, Precision precision) {
  if (precision == PRECISION_SINGLE || device->fp64) return OK;
  return fail(EXIT_DEVICE, "%s has no double precision; choose --precision single or another --device",
              device->name);
}
