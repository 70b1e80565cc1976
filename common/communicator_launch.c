/* Starting and ending MPI: the environment it needs, each rank's share of the cores, and the last message. */
#include "common/communicator.h"

#include "common/clock.h"
#include "common/last_words.h"
#include "common/memory.h"
#include "common/text.h"

#include <errno.h>
#include <glib.h>
#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool started_by_launcher(void) {
  static const char *const signs[] = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"};
  for (int i = 0; i < COUNT_OF(signs); i++)
    if (getenv(signs[i])) return true;
  return false;
}

/* Left alone, Open MPI spends a second starting a daemon and probing networks that one process never uses. */
static void skip_network_discovery(void) {
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  setenv("OMPI_MCA_orte_create_session_dirs", "0", 0); /* lone processes would race for the same one */
  setenv("OMPI_MCA_pml", "ob1", 0);
  setenv("OMPI_MCA_btl", "self", 0);
  setenv("OMPI_MCA_osc", "^ucx", 0);
  setenv("HWLOC_COMPONENTS", "-opencl,-gl,-pci,-linuxio", 0);
}

/* The cores that we may run on, shared equally with the ranks of this machine that may run there too. */
static int share_of_cores(MPI_Comm machine, int machine_size, cpu_set_t *together) {
  cpu_set_t ours, common;
  if (sched_getaffinity(0, sizeof ours, &ours) != 0) CPU_ZERO(&ours);
  SCRATCH cpu_set_t *all = NEW(cpu_set_t, machine_size);
  MPI_Allgather(&ours, sizeof ours, MPI_BYTE, all, sizeof ours, MPI_BYTE, machine);
  int rivals = 0;
  for (int rank = 0; rank < machine_size; rank++) {
    CPU_AND(&common, &ours, &all[rank]);
    rivals += CPU_COUNT(&common) > 0;
    CPU_OR(together, together, &all[rank]);
  }
  return LARGER(1, CPU_COUNT(&ours) / LARGER(rivals, 1));
}

/* PoCL starts a thread for every core of the machine, whatever the launcher has bound us to. */
static void limit_threads(int threads) {
  char count[16];
  snprintf(count, sizeof count, "%d", threads);
  setenv("POCL_MAX_PTHREAD_COUNT", count, 0);
  setenv("POCL_CPU_MAX_CU_COUNT", count, 0);
  if (!getenv("OMP_NUM_THREADS")) omp_set_num_threads(threads);
}

static bool can_write_in(const char *folder) {
  mkdir(folder, 0700);
  return access(folder, W_OK | X_OK) == 0;
}

/* PoCL offers no device when it cannot write its kernel cache, as under a read-only home. It runs what it
 * finds in the cache, so the substitute must be ours alone. */
static void place_kernel_cache(void) {
  const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME"), *temporary = getenv("TMPDIR");
  SCRATCH char *usual =
      caches && *caches ? text_format("%s", caches) : text_format("%s/.cache", home ? home : "");
  if (getenv("POCL_CACHE_DIR") || ((home || caches) && can_write_in(usual))) return;
  SCRATCH char *own = text_format("%s/prismfem-%u", temporary && *temporary ? temporary : "/tmp", geteuid());
  struct stat facts;
  if (can_write_in(own) && lstat(own, &facts) == 0 && S_ISDIR(facts.st_mode) && facts.st_uid == geteuid())
    setenv("POCL_CACHE_DIR", own, 0);
}

Communicator comm_join(void) {
  const bool has_launcher = started_by_launcher();
  if (!has_launcher) skip_network_discovery();
  setenv("POCL_SIGFPE_HANDLER", "0", 0); /* the handler would hide our own faults */
  place_kernel_cache();
  int provided;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
  Communicator comm = {.mpi = MPI_COMM_WORLD, .has_launcher = has_launcher};
  MPI_Comm_rank(comm.mpi, &comm.rank);
  MPI_Comm_size(comm.mpi, &comm.size);
  MPI_Comm_dup(comm.mpi, &comm.last_words);
  MPI_Comm machine;
  MPI_Comm_split_type(comm.mpi, MPI_COMM_TYPE_SHARED, comm.rank, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &comm.machine_rank);
  MPI_Comm_size(machine, &comm.machine_size);
  comm.threads = share_of_cores(machine, comm.machine_size, &comm.machine_cores);
  MPI_Comm_free(&machine);
  limit_threads(comm.threads);
  return comm;
}

Status comm_check_launch(const Communicator *comm) {
  static const char *const counts[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"};
  for (int i = 0; i < COUNT_OF(counts) && comm->size == 1; i++) {
    const char *count = getenv(counts[i]);
    if (!count || strtol(count, NULL, 10) < 2) continue;
    char library[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;
    MPI_Get_library_version(library, &length);
    return fail(
        EXIT_INPUT,
        "prismfem: the launcher belongs to another MPI, so its %s processes would each run alone; use the "
        "mpirun of %.*s, which this program was built with. If separate runs are meant, unset %s",
        count, (int)strcspn(library, ",\n"), g_strdelimit(library, "\t", ' '), counts[i]);
  }
  return OK;
}

/* hypre calls this when it runs out of memory. MPI's profiling interface lets us catch it and say why. */
int MPI_Abort(MPI_Comm comm, int errorcode) {
  if (errno == ENOMEM) memory_ran_out("in the linear solver");
  return PMPI_Abort(comm, errorcode);
}

static bool finishes_within(MPI_Request *request, double seconds) {
  int done = 0;
  for (const double end = clock_now() + seconds; clock_now() < end; usleep(200)) {
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    if (done) break;
  }
  return done;
}

void comm_rest(const Communicator *comm) {
  MPI_Request arrival;
  MPI_Ibarrier(comm->mpi, &arrival);
  finishes_within(&arrival, INFINITY);
}

Status comm_conclude(const Communicator *comm, Status status) {
  /* Higher ranks wait longer, so that of several that failed apart from the rest only the lowest speaks. */
  const double patience = status ? 3 + 2.0 * comm->rank / comm->size : INFINITY;
  MPI_Request arrival;
  MPI_Ibarrier(comm->last_words, &arrival);
  if (!finishes_within(&arrival, patience) && status) {
    last_words(status->exit_status, status->message);
    PMPI_Abort(comm->mpi, status->exit_status);
  }
  return comm_agree(comm, status);
}

void comm_leave(Communicator *comm) {
  MPI_Comm_free(&comm->last_words);
  MPI_Finalize();
}

int comm_cores(const Communicator *comm) {
  FILE *file = fopen("/sys/devices/system/cpu/smt/active", "re");
  const bool two_threads_each = file && fgetc(file) == '1';
  if (file) fclose(file);
  return LARGER(1, comm->threads / (1 + two_threads_each));
}
