/* The result folder as the writers of its files see it. */
#pragma once

#include "app/output/frames.h"
#include "common/file.h"

struct ResultFolder {
  char *path;
  const Problem *problem;
  const Communicator *comm;
  Log *log;
  int lock;          /* the open folder on rank 0, or -1 */
  FrameStore frames; /* for the report */
};

/* The path of a file in the folder, as a new string, once it is seen that writing there harms nothing.
 * Not collective. */
Status folder_locate(const ResultFolder *folder, const char *name, char **path);

/* Opens a draft on the ranks for which `writes` is true, and leaves it {0} on the others. */
Status folder_draft(const ResultFolder *folder, const char *name, bool writes, Draft *draft);
Status folder_commit(const ResultFolder *folder, Draft *draft);
