#include "app/run/machine_record.h"

#include "algebra/petsc_start.h"
#include "app/text/document.h"
#include "common/memory.h"
#include "common/text.h"

#include <glib.h>
#include <omp.h>
#include <sys/utsname.h>
#include <unistd.h>

static json_t *record_device(const DeviceInfo *device) {
  json_t *svm = json_array();
  if (device->svm_coarse) json_array_append_new(svm, json_string("coarse"));
  if (device->svm_fine) json_array_append_new(svm, json_string("fine"));
  return json_pack("{si so so so ss sb so sb si sI sI sb sI so}", "index", device->index, "name",
                   document_string(device->name), "platform", document_string(device->platform), "opencl",
                   document_string(device->version), "type", device_type_name(device->type), "fp64",
                   device->fp64, "svm", svm, "unified_memory", device->unified, "compute_units",
                   device->compute_units, "memory_bytes", (json_int_t)device->memory,
                   "largest_allocation_bytes", (json_int_t)device->largest_allocation, "usable",
                   !device->defect, "local_memory_bytes", (json_int_t)device->local_memory, "driver",
                   document_string(device->driver));
}

json_t *record_devices(const Catalogue *catalogue) {
  json_t *devices = json_array();
  for (int i = 0; i < catalogue->count; i++)
    json_array_append_new(devices, record_device(&catalogue->devices[i]));
  return devices;
}

/* Some architectures give no name. */
static json_t *record_processor(const char *architecture) {
  SCRATCH char *facts = NULL;
  g_file_get_contents("/proc/cpuinfo", &facts, NULL, NULL);
  g_auto(GStrv) parts =
      g_regex_split_simple("^model name\\s*: *(.+)$", facts ? facts : "", G_REGEX_MULTILINE, 0);
  return document_string(g_strv_length(parts) > 1 ? parts[1] : architecture);
}

static json_t *record_versions(const Invocation *call, const struct utsname *system) {
  char mpi[MPI_MAX_LIBRARY_VERSION_STRING];
  int length;
  MPI_Get_library_version(mpi, &length);
  mpi[strcspn(mpi, ",\n")] = 0;
  SCRATCH char *petsc = petsc_version(), *kernel = text_format("%s %s", system->sysname, system->release);
  return json_pack("{ss so so so so}", "prismfem", call->version, "petsc", document_string(petsc), "mpi",
                   document_string(mpi), "compiler", document_string(__VERSION__), "system",
                   document_string(kernel));
}

json_t *record_machine(const Invocation *call, const Catalogue *catalogue) {
  struct utsname system = {0};
  uname(&system);
  json_t *drivers = json_array();
  for (const DeviceInfo *device = catalogue->devices; device < catalogue->devices + catalogue->count;
       device++) {
    SCRATCH char *driver = text_format("%s %s", device->platform, device->driver);
    json_array_append_new(drivers, document_string(driver));
  }
  return json_pack("{so si sI so so so}", "processor", record_processor(system.machine), "threads",
                   omp_get_max_threads(), "memory_bytes",
                   (json_int_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), "devices",
                   record_devices(catalogue), "drivers", drivers, "versions", record_versions(call, &system));
}
