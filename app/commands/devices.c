/* prismfem devices: every device of every OpenCL platform. */
#include "app/commands/commands.h"
#include "app/run/machine_record.h"
#include "app/text/text_table.h"
#include "common/memory.h"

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
  json_object_update_new(call->document,
                         json_pack("{si so}", "version", 1, "devices", record_devices(&catalogue)));
  if (!call->options->json) print_table(&catalogue);
  return OK;
}

Status command_devices(const Invocation *call) {
  return comm_agree(call->comm, call->comm->rank == 0 ? list_devices(call) : OK);
}
