/* The rules behind `auto`. docs/performance.md has the measurements that they rest on. */
#include "integration/compute.h"

#include "common/memory.h"
#include "common/text.h"

#include <string.h>

#define MIB ((size_t)1 << 20)

/* Below this many matrix entries in all elements, compiling the kernel that sums on the device, or an
 * unrolled one, takes longer than it can save. It is 100,000 six-node prisms. */
static const double LARGE_PROBLEM = 3.6e6;

Status machine_open(Machine *machine, Log *log) {
  machine->log = log;
  TRY(catalogue_read(&machine->catalogue));
  catalogue_warn(&machine->catalogue, log);
  machine->opened = NEW(Device *, machine->catalogue.count);
  return OK;
}

void machine_close(Machine *machine) {
  for (int i = 0; machine->opened && i < machine->catalogue.count; i++) {
    if (machine->opened[i]) device_note_timing(machine->opened[i], machine->log);
    device_close(&machine->opened[i]);
  }
  free(TAKE(machine->opened));
  catalogue_free(&machine->catalogue);
}

static Status find_able(const Catalogue *catalogue, const char *choice, const ComputeSpec *spec, int turn,
                        const DeviceInfo **device) {
  return catalogue_find_able(catalogue, choice, spec->precision, spec->memory, turn, device);
}

/* Tries a GPU first for a large problem, and a CPU first for a small one. */
static Status find_automatically(const Catalogue *catalogue, const ComputeSpec *spec, bool large, int turn,
                                 const DeviceInfo **device) {
  for (int i = 0; i < 2; i++) {
    SCRATCH Failure *unable = find_able(catalogue, large == (i == 0) ? "gpu" : "cpu", spec, turn, device);
    if (!unable) return OK;
  }
  return find_able(catalogue, "auto", spec, turn, device);
}

/* A choice such as "cpu+gpu" names two devices, unless it is the name of one as it stands. */
static Status find_devices(const Catalogue *catalogue, const ComputeSpec *spec, bool large, int turn,
                           const DeviceInfo *devices[MOST_ENGINES]) {
  if (strcasecmp(spec->device, "auto") == 0)
    return find_automatically(catalogue, spec, large, turn, &devices[0]);
  const char *plus = strchr(spec->device, '+');
  Status whole = find_able(catalogue, spec->device, spec, turn, &devices[0]);
  if (!whole || !plus) return whole;
  free(whole);
  SCRATCH char *first = text_format("%.*s", (int)(plus - spec->device), spec->device);
  TRY(find_able(catalogue, first, spec, turn, &devices[0]));
  return find_able(catalogue, plus + 1, spec, turn + (strcasecmp(first, plus + 1) == 0), &devices[1]);
}

/* A device that does not open is passed over, with a warning, if another fits the choice. */
static Status open_devices(Machine *machine, const ComputeSpec *spec, bool large, int turn,
                           const DeviceInfo *devices[MOST_ENGINES]) {
  TRY(find_devices(&machine->catalogue, spec, large, turn, devices));
  for (int e = 0; e < MOST_ENGINES && devices[e]; e++) {
    DeviceInfo *info = &machine->catalogue.devices[devices[e]->index];
    SCRATCH Failure *failure =
        machine->opened[info->index] ? OK : device_open(info, &machine->opened[info->index]);
    if (!failure) continue;
    info->defect = "could not be opened";
    SCRATCH Failure *no_other = find_devices(&machine->catalogue, spec, large, turn, devices);
    if (no_other) return TAKE(failure);
    log_warning(machine->log, "%s is passed over: %s", info->name, failure->message);
    return open_devices(machine, spec, large, turn, devices);
  }
  return OK;
}

/* PRISMFEM_DEVICE_MIB stands in for the device's memory, for one that other programs use too. */
static size_t usable_memory(const DeviceInfo *device, const Communicator *comm) {
  const char *limit = getenv("PRISMFEM_DEVICE_MIB");
  const double mib = limit ? strtod(limit, NULL) : 0;
  return mib > 0 ? (size_t)(mib * MIB) : device->memory / 2 / (size_t)comm->machine_size;
}

static size_t largest_array(const Device *device) {
  return SMALLER(device->memory_limit, device->info.largest_allocation);
}

static void shape_engine(Engine *engine, Site assembly) {
  const DeviceInfo *device = &engine->device->info;
  if (device->type == DEVICE_CPU) {
    /* Batches stay in the cache between being written and being summed. */
    const int lanes = device->vector_bytes / (int)scalar_size(engine->precision);
    engine->width = lanes >= 16 ? 16 : lanes >= 8 ? 8 : lanes >= 4 ? 4 : 2;
    engine->tile = engine->width;
    engine->group = 1;
    engine->batch_bytes = 2 * MIB * (size_t)SMALLER(LARGER(device->compute_units, 1), 8);
  } else {
    /* Batches that come back are small, so that copying and scattering start early. */
    engine->width = 1;
    engine->tile = 32;
    engine->group = 32;
    engine->batch_bytes = (assembly == SITE_HOST ? 16 : 1024) * MIB;
  }
  /* Each operator has up to three batches in flight, with their inputs, and all must fit at once. */
  engine->batch_bytes = SMALLER(engine->batch_bytes,
                                SMALLER(engine->device->memory_limit / 32, device->largest_allocation / 4));
}

/* Summing on the device needs the whole matrix there, which is smaller than the element matrices are. On a
 * CPU its first build is the slower one, so it takes several to pay. */
static Site fastest_assembly(const Compute *compute, double entries, bool is_large, bool rebuilds,
                             const Communicator *comm) {
  const Engine *engine = &compute->engines[0];
  const double bytes = entries / comm->size * sizeof(double);
  const bool fits = bytes < (double)largest_array(engine->device);
  const bool pays =
      engine->device->info.type != DEVICE_CPU || (rebuilds && engine->device->info.compute_units >= 4);
  return is_large && fits && pays && compute->engine_count == 1 ? SITE_DEVICE : SITE_HOST;
}

/* Opening a GPU takes a fifth of a second, so the problem must have enough matrix entries to repay that.
 * Several ranks need more: they solve on the host, open the GPU one after another, and all wait for the
 * last. */
static bool is_worth_a_gpu(double entries, Effort effort, const Communicator *comm) {
  static const double FEWEST_ENTRIES[] = {
      [ONE_EASY_SOLVE] = 25e6, [ONE_SOLVE] = 7.5e6, [MANY_SOLVES] = 1.5e6};
  return comm->size == 1 ? entries >= FEWEST_ENTRIES[effort.solves]
                         : entries / comm->size >= LARGE_PROBLEM * comm->machine_size;
}

/* Our multigrid takes more work than PETSc's methods on one core, so it needs several, and enough rows to
 * keep them busy between launches. Several ranks solve with hypre. */
static Site fastest_solver(const Compute *compute, const Mesh *mesh, bool fills_gpu,
                           const Communicator *comm) {
  enum { FEWEST_NODES = 50000 };
  const DeviceInfo *device = &compute_solving_engine(compute)->device->info;
  const bool pays = device->compute_units >= 2 && (fills_gpu || mesh->facts.node_count >= FEWEST_NODES);
  return pays && comm->size == 1 ? SITE_DEVICE : SITE_HOST;
}

Status compute_check_solver(const Compute *compute, const Communicator *comm) {
  const DeviceInfo *device = &compute_solving_engine(compute)->device->info;
  if (comm->size > 1)
    return fail(EXIT_INPUT, "the device solver runs in one process, and this run has %d ranks", comm->size);
  return device->fp64
             ? OK
             : fail(EXIT_DEVICE, "%s has no double precision, which the device solver needs", device->name);
}

Status compute_choose(Machine *machine, const ComputeSpec *spec, const Mesh *mesh, Effort effort,
                      const Communicator *comm, Compute *compute) {
  const double entries = mesh_element_entries(mesh);
  const DeviceInfo *devices[MOST_ENGINES] = {0};
  const bool wants_gpu = is_worth_a_gpu(entries, effort, comm);
  TRY(open_devices(machine, spec, wants_gpu, comm->machine_rank, devices));
  const int count = devices[1] ? 2 : 1;
  *compute = (Compute){entries >= LARGE_PROBLEM, count, .assembly = spec->assembly, .solver = spec->solver,
                       .solver_is_asked = spec->solver == SITE_DEVICE};
  for (int e = 0; e < count; e++) {
    Device *device = machine->opened[devices[e]->index];
    compute->engines[e] = (Engine){device, .precision = spec->precision, .unroll = compute->is_large};
    device->memory_limit = usable_memory(devices[e], comm);
    TRY(device_memory_model(devices[e], spec->memory, &compute->engines[e].memory));
  }
  const bool fills_gpu = wants_gpu && devices[0]->type == DEVICE_GPU;
  if (compute->solver == SITE_AUTO) compute->solver = fastest_solver(compute, mesh, fills_gpu, comm);
  if (compute->assembly == SITE_AUTO)
    compute->assembly =
        fastest_assembly(compute, entries, compute->is_large || fills_gpu, effort.rebuilds, comm);
  for (int e = 0; e < compute->engine_count; e++) shape_engine(&compute->engines[e], compute->assembly);
  SCRATCH Failure *obstacle = compute->solver_is_asked ? compute_check_solver(compute, comm) : OK;
  return obstacle ? fail(obstacle->exit_status, "%s; use --solver host", obstacle->message) : OK;
}

Status compute_find_room(const Compute *compute, size_t count, Log *log, bool *has_room) {
  const size_t bytes = count * scalar_size(compute->engines[0].precision);
  *has_room = true;
  for (int e = 0; e < compute->engine_count && *has_room; e++) {
    const Device *device = compute->engines[e].device;
    if (bytes > largest_array(device))
      return fail(EXIT_DEVICE,
                  "the matrix takes %.1f MiB, which is too much to sum on %s; use --assembly host, which "
                  "streams any size, or more ranks",
                  (double)bytes / MIB, device->info.name);
    *has_room = bytes <= device_room(device);
    if (!*has_room)
      log_warning(log,
                  "%s has no room for all of the matrices, so the host sums some; more ranks would make room",
                  device->info.name);
  }
  return OK;
}
