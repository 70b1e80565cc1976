#include "common/file.h"

#include "common/memory.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

Status file_read(const char *path, size_t limit, char **data, size_t *size) {
  const Place place = {path, 0};
  struct stat facts;
  if (stat(path, &facts) != 0 || access(path, R_OK) != 0)
    return fail_at(place, "cannot read it: %s", strerror(errno));
  if (!S_ISREG(facts.st_mode)) return fail_at(place, "cannot read it: it is not a regular file");
  if ((size_t)facts.st_size > limit)
    return fail_at(place, "it has %.1f MiB, and the limit for such a file is %zu MiB",
                   ceil(10.0 * (double)facts.st_size / (1 << 20)) / 10, limit >> 20);
  g_autoptr(GError) error = NULL;
  return g_file_get_contents(path, data, size, &error) ? OK : fail_at(place, "%s", error->message);
}

char *file_stem(const char *name) {
  const char *last = basename(name), *dot = strrchr(last, '.');
  return text_format("%.*s", (int)(dot && dot > last ? (size_t)(dot - name) : strlen(name)), name);
}

static Status cannot_write(const char *path, int error) {
  const char *cure =
      error == ENOSPC || error == EDQUOT ? "free some space" : "check the path and its permissions";
  return fail(EXIT_RESOURCES, "%s: cannot write it: %s; %s, or choose another folder", path, strerror(error),
              cure);
}

Status folder_create(const char *path) {
  return g_mkdir_with_parents(path, 0777) == 0 ? OK : cannot_write(path, errno);
}

/* A file without a name vanishes with the process, even after a kill. Not every file system has them. */
static int open_draft(const char *folder, const char *temporary_path) {
  const int nameless =
      access("/proc/self/fd", F_OK) == 0 ? open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
  return nameless >= 0 ? nameless : open(temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
}

Status draft_open(Draft *draft, const char *path) {
  SCRATCH char *folder = g_path_get_dirname(path), *unique = g_uuid_string_random();
  TRY(folder_create(folder));
  *draft = (Draft){NULL, text_format("%s", path), text_format("%s/.draft-%s", folder, unique)};
  const int descriptor = open_draft(folder, draft->temporary_path);
  if (descriptor >= 0) draft->stream = fdopen(descriptor, "wb");
  if (draft->stream) return OK;
  Status failure = cannot_write(path, errno);
  draft_discard(draft);
  return failure;
}

static int give_temporary_name(const Draft *draft) {
  if (access(draft->temporary_path, F_OK) == 0) return 0;
  SCRATCH char *link = text_format("/proc/self/fd/%d", fileno(draft->stream));
  return linkat(AT_FDCWD, link, AT_FDCWD, draft->temporary_path, AT_SYMLINK_FOLLOW);
}

Status draft_commit(Draft *draft) {
  const int failed = fflush(draft->stream) != 0 || ferror(draft->stream) || give_temporary_name(draft) != 0 ||
                     fclose(TAKE(draft->stream)) != 0 || rename(draft->temporary_path, draft->path) != 0;
  Status status = failed ? cannot_write(draft->path, errno) : OK;
  draft_discard(draft);
  return status;
}

void draft_discard(Draft *draft) {
  if (draft->stream) fclose(draft->stream);
  if (draft->temporary_path) unlink(draft->temporary_path);
  FREE(draft->path, draft->temporary_path);
  *draft = (Draft){0};
}
