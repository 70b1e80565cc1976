/* A driver that cannot go on may abort the process and not return an error. This tells the user why. */
#pragma once

/* From now on, a crash for lack of memory ends with EXIT_RESOURCES, and one inside PoCL with EXIT_DEVICE. Any
 * other takes its course. LLVM installs handlers of its own during a build, so call this again after one. */
void driver_crash_watch(void);

/* What to do about a damaged kernel cache, with its path. The caller frees it. */
char *pocl_cache_cure(void);
