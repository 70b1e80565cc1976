/* The devices of every OpenCL platform, and choosing among them. */
#pragma once

#include "common/log.h"
#include "common/problem/problem.h"
#include "device/check.h"

typedef enum { DEVICE_CPU, DEVICE_GPU, DEVICE_OTHER } DeviceType;

typedef struct {
  int index; /* in the catalogue */
  cl_device_id id;
  char name[256], platform[256], version[256], driver[256];
  DeviceType type;
  bool fp64, svm_coarse, svm_fine;
  bool unified; /* it works in the host's own memory */
  int compute_units;
  int vector_bytes; /* of a native vector */
  size_t memory, local_memory, largest_allocation;
  const char *defect; /* why it cannot be used, in words that follow its name; null if it can */
} DeviceInfo;

typedef struct {
  int count;
  DeviceInfo *devices;
  NameList troubles; /* a sentence for each platform or device that failed to answer, and is left out */
} Catalogue;

const char *device_type_name(DeviceType type);

/* Having no device at all is an error that names the package to install. */
Status catalogue_read(Catalogue *catalogue);
void catalogue_warn(const Catalogue *catalogue, Log *log);
void catalogue_free(Catalogue *catalogue);

/* `choice` is "auto" for any, "cpu", "gpu", an index or part of a name. Devices of any platform may fit, but
 * not those with a defect, nor those that lack the precision or memory model. Of several, `turn` picks one,
 * round and round, among those of the first one's platform. If none is able, the failure says why the first
 * that is named is not. */
Status catalogue_find_able(const Catalogue *catalogue, const char *choice, Precision precision,
                           MemoryModel memory, int turn, const DeviceInfo **device);

/* The same, for work that any device can do. */
static inline Status catalogue_find(const Catalogue *catalogue, const char *choice, int turn,
                                    const DeviceInfo **device) {
  return catalogue_find_able(catalogue, choice, PRECISION_SINGLE, MEMORY_AUTO, turn, device);
}

/* Turns `svm` and `auto` into one of the four models, and refuses one that the device lacks. */
Status device_memory_model(const DeviceInfo *device, MemoryModel wanted, MemoryModel *model);

/* Refuses double precision on a device without it. */
Status device_check_precision(const DeviceInfo *device, Precision precision);
