#include "mesh/gmsh/session.h"

#include "common/text.h"
#include "common/vec3.h"
#include "mesh/import/protocol.h"

#include <string.h>
#include <unistd.h>

void session_refuse(const char *format, ...) {
  Text message = {0};
  TEXT_ADD_ARGUMENTS(&message, format);
  fprintf(stderr, "\n" REPORT_REFUSAL "%s\n", message.data);
  _exit(EXIT_INPUT);
}

static bool is_about_optimizer(const char *error) {
  return strstr(error, "Netgen optimizer is not compiled");
}

void session_check(int error_code, const char *function) {
  SCRATCH char *error = NULL;
  int ignored = 0;
  gmshLoggerGetLastError(&error, &ignored);
  const bool logged = error && *error && !is_about_optimizer(error);
  if (!logged && error_code == 0) return;
  /* Said again, since a script may have silenced Gmsh. */
  fprintf(stderr, "\n" REPORT_ERROR "%s%s\n", logged ? error : function, logged ? "" : " failed");
  _exit(EXIT_INPUT);
}

/* Errors and warnings reach the report as they happen, so that a crash cannot lose them. An error stops the
 * meshing without an exception, which would abort the program from inside a parallel loop. */
static void set_reporting(void) {
  GMSH(gmshOptionSetNumber, "General.Terminal", 1);
  GMSH(gmshOptionSetNumber, "General.Verbosity", 2);
  GMSH(gmshOptionSetNumber, "General.AbortOnError", 1);
  GMSH(gmshOptionSetNumber, "General.ExpertMode", 1); /* no questions about large meshes */
}

void session_start(char *const *passed, int count) {
  setenv("LC_ALL", "C", 1); /* Gmsh adopts the locale */
  SCRATCH char **arguments = NEW(char *, 3 * count + 2);
  int length = 0;
  arguments[length++] = "gmsh";
  for (int i = 0; i < count; i++) {
    arguments[length++] = "-setnumber";
    arguments[length++] = passed[2 * i];
    arguments[length++] = passed[2 * i + 1];
  }
#if GMSH_SINCE(4, 9)
  GMSH(gmshInitialize, length, arguments, false, false);
#else
  GMSH(gmshInitialize, length, arguments, false);
#endif
  set_reporting();
}

void session_open(const char *path) {
  if (access(path, R_OK) != 0) session_refuse("cannot read it"); /* Gmsh would open an empty model */
  GMSH(gmshOpen, path);
  set_reporting();
}

/* To Gmsh a missing optimizer is an error, at which it would skip the rest of the meshing. So a script that
 * mentions one runs to its end, and its errors are judged afterwards. */
void session_open_script(const char *path) {
  SCOPED(mapping_close) Bytes text = {0};
  SCRATCH Failure *unreadable = mapping_open(path, &text);
  const bool is_lenient = !unreadable && bytes_from(text, "Netgen").size > 0;
  GMSH(gmshOptionSetNumber, "General.AbortOnError", !is_lenient);
  int failed = 0;
  gmshLoggerStart(&failed);
  session_open(path);
  SCRATCH char **lines = NULL;
  size_t count = 0;
  GMSH(gmshLoggerGet, &lines, &count);
  gmshLoggerStop(&failed);
  for (size_t i = 0; i < count; i++) {
    SCRATCH char *line = lines[i];
    if (is_about_optimizer(line))
      fputs(NO_NETGEN_WARNING, stderr);
    else if (is_lenient && strncmp(line, "Error: ", 7) == 0)
      session_refuse("Gmsh reports: %s", line + 7);
  }
}

double session_option(const char *name) {
  double value = 0;
  GMSH(gmshOptionGetNumber, name, &value);
  return value;
}

int session_dimension(void) {
  int error_code = 0;
  const int dimension = gmshModelGetDimension(&error_code);
  session_check(error_code, "gmshModelGetDimension");
  return dimension;
}

void session_synchronize(void) {
  int failed = 0;
  gmshModelOccSynchronize(&failed);
  session_check(failed, "gmshModelOccSynchronize");
}

void session_set(const Setting *settings, int count) {
  for (int i = 0; i < count; i++) GMSH(gmshOptionSetNumber, settings[i].name, settings[i].value);
}

void tags_free(Tags *tags) { free(tags->list); }

Tags entities_of(int dimension) {
  Tags tags = {0};
  GMSH(gmshModelGetEntities, &tags.list, &tags.count, dimension);
  tags.count /= 2;
  for (size_t i = 0; i < tags.count; i++) tags.list[i] = tags.list[2 * i + 1];
  return tags;
}

int *tags_as_pairs(int dimension, Tags tags) {
  int *pairs = NEW(int, 2 * tags.count);
  for (size_t i = 0; i < tags.count; i++) pairs[2 * i] = dimension, pairs[2 * i + 1] = tags.list[i];
  return pairs;
}

Box entity_box(int dimension, int tag) {
  Box box;
  double *a = box.lower, *b = box.upper;
  GMSH(gmshModelGetBoundingBox, dimension, tag, a, a + 1, a + 2, b, b + 1, b + 2);
  return box;
}

double box_diagonal(Box box) { return distance_between(box.upper, box.lower); }

void add_group(int dimension, Tags entities, int number, const char *name) {
#if GMSH_SINCE(4, 10)
  GMSH(gmshModelAddPhysicalGroup, dimension, entities.list, entities.count, number, "");
#else
  GMSH(gmshModelAddPhysicalGroup, dimension, entities.list, entities.count, number);
#endif
  if (name) GMSH(gmshModelSetPhysicalName, dimension, number, name);
}

int element_order(int gmsh_type, char **name) {
  SCRATCH char *own_name = NULL;
  SCRATCH double *nodes = NULL;
  int dimension = 0, order = 0, node_count = 0, corner_count = 0;
  size_t length = 0;
  GMSH(gmshModelMeshGetElementProperties, gmsh_type, &own_name, &dimension, &order, &node_count, &nodes,
       &length, &corner_count);
  if (name) *name = TAKE(own_name);
  return order;
}
