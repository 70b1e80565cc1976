/* Linked into sanitized programs. Open MPI unloads its plug-ins before LeakSanitizer looks, which then cannot
 * tell their leaks from ours. */
#include <dlfcn.h>

int dlclose(__attribute__((unused)) void *handle) { return 0; }
