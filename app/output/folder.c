#include "app/output/folder.h"

#include "common/memory.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_inside(const char *path, const char *folder) {
  SCRATCH char *real = realpath(path, NULL), *root = realpath(folder, NULL);
  if (!real || !root) return false;
  const size_t length = strlen(root);
  return strncmp(real, root, length) == 0 && (real[length] == '/' || !real[length] || length == 1);
}

/* Refuses a name that leads out of the result folder through a symbolic link. Only its folders need checking,
 * since a link in the place of the file itself is replaced and not followed. */
static Status check_links(const ResultFolder *folder, const char *name) {
  for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
    SCRATCH char *step = text_format("%s/%.*s", folder->path, (int)(slash - name), name);
    struct stat facts;
    if (lstat(step, &facts) == 0 && !is_inside(step, folder->path))
      return fail(EXIT_INPUT,
                  "the output \"%s\" would leave the result folder through the link %s; remove the link, "
                  "or choose another path",
                  name, step);
  }
  return OK;
}

static Status check_replaceable(const Problem *problem, const char *path) {
  struct stat old, input;
  if (stat(path, &old) != 0) return OK;
  if (S_ISDIR(old.st_mode))
    return fail(EXIT_RESOURCES, "cannot write %s: a folder has that name; move it, or choose another path",
                path);
  for (int i = 0; i < problem->input_count; i++)
    if (stat(problem->inputs[i], &input) == 0 && input.st_dev == old.st_dev && input.st_ino == old.st_ino)
      return fail(EXIT_INPUT,
                  "the output %s would replace the input %s; choose another path, or another --out", path,
                  problem->inputs[i]);
  return OK;
}

Status folder_locate(const ResultFolder *folder, const char *name, char **path) {
  SCRATCH char *full = text_format("%s/%s", folder->path, name);
  TRY(check_links(folder, name));
  TRY(check_replaceable(folder->problem, full));
  *path = TAKE(full);
  return OK;
}

static Status open_draft(const ResultFolder *folder, const char *name, Draft *draft) {
  SCRATCH char *path = NULL;
  TRY(folder_locate(folder, name, &path));
  return draft_open(draft, path);
}

Status folder_draft(const ResultFolder *folder, const char *name, bool writes, Draft *draft) {
  return comm_agree(folder->comm, writes ? open_draft(folder, name, draft) : OK);
}

Status folder_commit(const ResultFolder *folder, Draft *draft) {
  return comm_agree(folder->comm, draft->stream ? draft_commit(draft) : OK);
}

/* Keeps two runs from writing to one folder. The lock is on the folder itself and ends with the process, so a
 * crash leaves no lock file behind. */
static Status lock(ResultFolder *folder) {
  TRY(folder_create(folder->path));
  folder->lock = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder->lock < 0 || access(folder->path, W_OK) != 0)
    return fail(EXIT_RESOURCES, "%s: cannot write results there: %s; choose another folder with --out",
                folder->path, strerror(errno));
  if (flock(folder->lock, LOCK_EX | LOCK_NB) == 0) return OK;
  if (errno == EWOULDBLOCK)
    return fail(EXIT_RESOURCES,
                "%s: another run is writing to this folder; wait for it, or choose another with --out",
                folder->path);
  log_warning(folder->log, "%s: its file system has no locks, so start no other run on this folder",
              folder->path);
  return OK;
}

static Status check_name(const ResultFolder *folder, const char *name) {
  SCRATCH char *path = NULL;
  return folder_locate(folder, name, &path);
}

/* Checks every output's path before the solve, so that a long run cannot end in a refusal to write. */
static Status check_names(const ResultFolder *folder) {
  static const char *const OWN_FILES[] = {"summary.json", "history.csv", "budget.csv"};
  const Problem *problem = folder->problem;
  for (int i = 0; i < (problem->time.transient ? COUNT_OF(OWN_FILES) : 1); i++)
    TRY(check_name(folder, OWN_FILES[i]));
  for (int i = 0; i < problem->output_count; i++)
    TRY(status_at(problem->outputs[i].place, check_name(folder, problem->outputs[i].path)));
  return OK;
}

static Status claim(ResultFolder *folder) {
  TRY(lock(folder));
  return check_names(folder);
}

Status result_folder_open(const char *path, const Problem *problem, const Communicator *comm, Log *log,
                          ResultFolder **folder) {
  SCOPED(result_folder_close) ResultFolder *opened = NEW(ResultFolder, 1);
  *opened = (ResultFolder){text_format("%s", path), problem, comm, log, .lock = -1};
  TRY(comm_agree(comm, comm->rank == 0 ? claim(opened) : OK));
  *folder = TAKE(opened);
  return OK;
}

void result_folder_close(ResultFolder **folder) {
  if (!*folder) return;
  if ((*folder)->lock >= 0) close((*folder)->lock);
  frames_free(&(*folder)->frames);
  FREE((*folder)->path, TAKE(*folder));
}
