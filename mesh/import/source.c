#include "mesh/import/source.h"

#include "common/memory.h"
#include "common/text.h"
#include "mesh/import/finish.h"
#include "mesh/import/msh.h"
#include "mesh/import/msh_format.h"
#include "mesh/import/script.h"

#include <gmshc.h> /* for its version alone */
#include <string.h>

/* The words of a job for Gmsh's process. */
typedef struct {
  int count;
  char **words;
  CacheKey
      key; /* of the files' contents and the words, but not the path: a copy of a project shares entries */
} Job;

PRINTF_LIKE(2) static void job_add(Job *job, const char *format, ...) {
  Text word = {0};
  TEXT_ADD_ARGUMENTS(&word, format);
  cache_key_add(&job->key, (Bytes){word.data, word.length});
  *APPEND(job->words, job->count) = word.data;
}

static void job_add_path(Job *job, const char *path) {
  *APPEND(job->words, job->count) = text_format("%s", path);
}

static void job_free(Job *job) {
  while (job->count > 0) free(job->words[--job->count]);
  free(job->words);
}

/* The program decides the format of an answer, and Gmsh's version its content. */
static Status add_versions(CacheKey *key) {
  char path[PATH_MAX] = "";
  TRY(worker_find(path));
  SCOPED(mapping_close) Bytes program = {0};
  TRY(mapping_open(path, &program));
  cache_key_add(key, program);
  cache_key_add(key, (Bytes){GMSH_API_VERSION, strlen(GMSH_API_VERSION)});
  return OK;
}

Status source_answer(const Answer *answer, Log *log, RawMesh *raw) {
  for (Bytes rest = {answer->warnings, answer->warnings ? strlen(answer->warnings) : 0}; rest.size > 0;) {
    SCRATCH char *line = bytes_take_line(&rest);
    log_warning(log, "%s: Gmsh: %s", raw->name, line);
  }
  bool plain = false;
  TRY(msh_read(answer->content, raw, &plain));
  return plain ? OK
               : fail_at((Place){raw->name, 0}, "Gmsh gave no mesh that we can read; check the file in Gmsh");
}

static Status run_job(Job *job, bool use_cache, Log *log, RawMesh *raw) {
  *APPEND(job->words, job->count) = NULL;
  if (use_cache) TRY(add_versions(&job->key));
  SCOPED(answer_free) Answer answer = {0};
  if (!use_cache || !cache_fetch(job->key, log, &answer)) {
    TRY(worker_run(job->words, raw->name, &answer));
    if (use_cache) cache_store(job->key, &answer, log);
  }
  return source_answer(&answer, log, raw);
}

Status source_grid(int32_t nx, int32_t ny, bool use_cache, Log *log, RawMesh *raw) {
  SCOPED(job_free) Job job = {0};
  job_add(&job, "grid");
  job_add(&job, "%d", nx);
  job_add(&job, "%d", ny);
  return run_job(&job, use_cache, log, raw);
}

static Status read_script(const MeshSpec *spec, bool use_cache, Log *log, RawMesh *raw) {
  SCOPED(script_free) Script script = {0};
  TRY(script_scan(spec->path, &script));
  TRY(script_check_passed(&script, spec, log));
  SCOPED(job_free) Job job = {.key = script.key};
  job_add(&job, "script");
  job_add_path(&job, spec->path);
  job_add(&job, "%d", spec->order);
  for (int p = 0; p < spec->passed_count; p++) {
    job_add(&job, "%s", spec->passed[p].name);
    job_add(&job, "%.17g", spec->passed[p].value);
  }
  return run_job(&job, use_cache && script.repeatable, log, raw);
}

static Status read_mesh(const MeshSpec *spec, bool use_cache, Log *log, RawMesh *raw) {
  if (spec->passed_count > 0)
    return fail_at(spec->place,
                   "cannot pass \"%s\": %s is a finished mesh, and only a .geo takes values; remove `pass`",
                   spec->passed[0].name, spec->path);
  SCOPED(mapping_close) Bytes file = {0};
  TRY(mapping_open(spec->path, &file));
  TRY(msh_check_format(file, spec->path));
  bool plain = false;
  TRY(msh_read(file, raw, &plain));
  if (plain) return OK;
  SCOPED(job_free) Job job = {0};
  if (use_cache) cache_key_add(&job.key, file);
  mapping_close(&file);
  job_add(&job, "mesh");
  job_add_path(&job, spec->path);
  return run_job(&job, use_cache, log, raw);
}

Status source_file(const MeshSpec *spec, bool use_cache, Log *log, RawMesh *raw) {
  const bool is_script = script_has_extension(spec->path);
  if (!is_script && !msh_has_extension(spec->path))
    return fail_at(spec->place,
                   "%s is neither a .geo nor a .msh; convert it with Gmsh, or write a .geo that merges it",
                   spec->path);
  if (!(spec->scale > 0)) return fail_at(spec->place, "the scale is %g, but must be positive", spec->scale);
  TRY(is_script ? read_script(spec, use_cache, log, raw) : read_mesh(spec, use_cache, log, raw));
  free(TAKE(raw->node_tags));
  TRY(raw_prepare(raw, spec->scale, spec->order));
  if (is_script) raw->facts.unused_nodes = 0; /* the centres of circles and the like are no flaw */
  return OK;
}
