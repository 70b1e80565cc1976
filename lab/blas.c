#include "lab/blas.h"

#include "common/memory.h"
#include "common/text.h"

#include <dlfcn.h>

/* Every BLAS goes by the name libblas.so.3, so it is the file behind the links that tells them apart. */
Blas blas_find(void) {
  Blas blas = {dlsym(RTLD_DEFAULT, "sgemm_"), dlsym(RTLD_DEFAULT, "saxpy_"), NULL};
  Dl_info found;
  if (!blas.sgemm || !blas.saxpy || !dladdr(blas.sgemm, &found)) return (Blas){0};
  SCRATCH char *file = realpath(found.dli_fname, NULL);
  Text library = {0};
  text_add(&library, "%s", file ? file : found.dli_fname);

  /* OpenBLAS may also be there for LAPACK's sake alone, so only this file and what it needs are asked. */
  void *handle = dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  const char *(*version)(void) = handle ? dlsym(handle, "openblas_get_config") : NULL;
  int (*threads)(void) = handle ? dlsym(handle, "openblas_get_num_threads") : NULL;
  if (version && threads) text_add(&library, " (%s; threads: %d)", version(), threads());
  if (handle) dlclose(handle);
  blas.library = library.data;
  return blas;
}
