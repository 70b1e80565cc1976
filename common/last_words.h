/* Failures that cannot be returned, such as running out of memory or a crash in a driver. They end the
 * process on the spot, and still tell the user as any other failure does. All of this is safe in a signal
 * handler. */
#pragma once

#include <stdbool.h>

/* Whether standard output is owed a JSON document. Such failures can strike where no argument reaches, so
 * this is kept for the whole process. */
void last_words_in_json(bool wanted, int rank);

/* The message on standard error, and the document if one is owed. */
void last_words(int exit_status, const char *message);

/* The same, and then the end of the process. */
_Noreturn void die(int exit_status, const char *message);
