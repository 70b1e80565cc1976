/* Reports a crash of the user's kernel. On a CPU device a kernel runs inside our own process, so it takes us
 * down with it. */
#pragma once

/* From now on a crash ends the process with EXIT_CHECK and a message about the user's kernel. There is no way
 * back, since memory that a kernel has overwritten may bring the process down at any later time. */
void crash_blame_kernel(void);
