/* The devices of every OpenCL platform, and choosing among them. */
#pragma once

#include "common/problem/problem.h"
#include "device/check.h"

typedef enum { DEVICE_CPU, DEVICE_GPU, DEVICE_OTHER } DeviceType;

typedef struct {
  int index; /* in the catalogue */
  cl_device_id id;
  char name[256], platform[256], version[256];
  DeviceType type;
  bool fp64, svm_coarse, svm_fine;
  bool unified; /* it works in the host's own memory */
  int compute_units;
  int vector_bytes; /* of a native vector */
  size_t memory, largest_allocation, largest_group;
} DeviceInfo;

typedef struct {
  int count;
  DeviceInfo *devices;
} Catalogue;

const char *device_type_name(DeviceType type);

/* Having no device at all is an error that names the package to install. */
Status catalogue_read(Catalogue *catalogue);
void catalogue_free(Catalogue *catalogue);

/* `choice` is "cpu", "gpu", an index or part of a name. Of several devices that fit, `turn` picks one, round
 * and round, among those of the first one's platform. */
Status catalogue_find(const Catalogue *catalogue, const char *choice, int turn, const DeviceInfo **device);

/* Turns `svm` and `auto` into one of the four models, and refuses one that the device lacks. */
Status device_memory_model(const DeviceInfo *device, MemoryModel wanted, MemoryModel *model);

/* Refuses double precision on a device without it. */
Status device_check_precision(const DeviceInfo *device, Precision precision);
