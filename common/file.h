/* Files that are read whole, and files that appear under their name only once they are complete. */
#pragma once

#include "common/status.h"

#include <stdio.h>

/* Reads a regular file of at most `limit` bytes. `*data` is new and has a zero byte after its end. */
Status file_read(const char *path, size_t limit, char **data, size_t *size);

/* A path without its extension, as a new string. */
char *file_stem(const char *name);

/* Creates a folder and those above it. */
Status folder_create(const char *path);

/* A file being written. Until it is committed, whatever had its name is untouched. */
typedef struct {
  FILE *stream;
  char *path, *temporary_path;
} Draft;

/* Creates missing folders. Writes to `stream` need no checks: draft_commit reports any that failed. */
Status draft_open(Draft *draft, const char *path);
Status draft_commit(Draft *draft);

/* Leaves nothing behind. Harmless after a commit or on {0}: use it with SCOPED. */
void draft_discard(Draft *draft);
