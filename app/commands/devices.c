/* prismfem devices: every device of every OpenCL platform. */
#include "app/commands/commands.h"
#include "app/text/document.h"
#include "app/text/text_table.h"
#include "common/memory.h"
#include "device/catalogue.h"

static json_t *describe(const DeviceInfo *device) {
  json_t *svm = json_array();
  if (device->svm_coarse) json_array_append_new(svm, json_string("coarse"));
  if (device->svm_fine) json_array_append_new(svm, json_string("fine"));
  return json_pack(
      "{si so so so ss sb so sb si sI sI sb}", "index", device->index, "name", document_string(device->name),
      "platform", document_string(device->platform), "opencl", document_string(device->version), "type",
      device_type_name(device->type), "fp64", device->fp64, "svm", svm, "unified_memory", device->unified,
      "compute_units", device->compute_units, "memory_bytes", (json_int_t)device->memory,
      "largest_allocation_bytes", (json_int_t)device->largest_allocation, "usable", !device->defect);
}

static json_t *describe_all(const Catalogue *catalogue) {
  json_t *devices = json_array();
  for (int i = 0; i < catalogue->count; i++) json_array_append_new(devices, describe(&catalogue->devices[i]));
  return json_pack("{si so}", "version", 1, "devices", devices);
}

static void print_table(const Catalogue *catalogue) {
  static const char *const svm_kinds[] = {"none", "coarse", "fine", "coarse, fine"};
  SCOPED(text_table_free)
  TextTable table = text_table_create("index", "name", "platform", "type", "fp64", "SVM", "unified memory",
                                      "compute units", "memory", NULL);
  for (int i = 0; i < catalogue->count; i++) {
    const DeviceInfo *device = &catalogue->devices[i];
    text_table_cell(&table, "%d", device->index);
    text_table_cell(&table, "%s", device->name);
    text_table_cell(&table, "%s", device->platform);
    text_table_cell(&table, "%s", device_type_name(device->type));
    text_table_cell(&table, "%s", device->fp64 ? "yes" : "no");
    text_table_cell(&table, "%s", svm_kinds[device->svm_coarse + 2 * device->svm_fine]);
    text_table_cell(&table, "%s", device->unified ? "yes" : "no");
    text_table_cell(&table, "%d", device->compute_units);
    text_table_cell(&table, "%.1f GiB", (double)device->memory / (1 << 30));
  }
  text_table_print(&table, stdout);
}

static Status list_devices(const Invocation *call) {
  SCOPED(catalogue_free) Catalogue catalogue = {0};
  TRY(catalogue_read(&catalogue));
  catalogue_warn(&catalogue, call->log);
  for (const DeviceInfo *device = catalogue.devices; device < catalogue.devices + catalogue.count; device++)
    if (device->defect)
      log_warning(call->log, "device %d, %s, %s", device->index, device->name, device->defect);
  json_object_update_new(call->document, describe_all(&catalogue));
  if (!call->options->json) print_table(&catalogue);
  return OK;
}

Status command_devices(const Invocation *call) {
  return comm_agree(call->comm, call->comm->rank == 0 ? list_devices(call) : OK);
}
