/* One view of a .msh file, at its last time step. */
#include "common/text.h"
#include "mesh/gmsh/session.h"
#include "mesh/import/protocol.h"

#include <string.h>

/* Returns the index of the last view with the name. */
static int choose_view(const char *name, int count) {
  SCRATCH char **names = NEW(char *, count);
  int chosen = !*name && count == 1 ? 0 : -1;
  const char *wanted = *name ? name : "u";
  for (int v = 0; v < count; v++) {
    SCRATCH char *option = text_format("View[%d].Name", v);
    GMSH(gmshOptionGetString, option, &names[v]);
    if (strcmp(names[v], wanted) == 0) chosen = v;
  }
  if (count == 0) session_refuse("it holds no values: it has no $NodeData or $ElementData");
  if (chosen < 0) {
    Text list = {0};
    text_add_names(&list, (const char *const *)names, count);
    session_refuse("it has no view \"%s\"; choose one with `view`. It has: %s", wanted, list.data);
  }
  for (int v = 0; v < count; v++) free(names[v]);
  return chosen;
}

static void write_samples(FILE *answer, ViewHeader header, const size_t *tags, const double *values) {
  fwrite(&header, sizeof header, 1, answer);
  if (header.count == 0) return;
  fwrite(tags, sizeof *tags, header.count, answer);
  fwrite(values, sizeof *values * header.components, header.count, answer);
}

/* Values at each element's nodes become values at nodes. `values` is [header.count][stride]. */
static void write_element_nodes(FILE *answer, ViewHeader header, const size_t *tags, const double *values,
                                size_t stride) {
  const size_t components = header.components, most = stride / components;
  SCRATCH size_t *node_tags = NEW(size_t, header.count * most);
  SCRATCH double *node_values = NEW(double, header.count *stride);
  size_t filled = 0;
  for (size_t e = 0; e < header.count; e++) {
    SCRATCH size_t *nodes = NULL;
    size_t count = 0;
    int type = 0;
#if GMSH_SINCE(4, 9)
    GMSH(gmshModelMeshGetElement, tags[e], &type, &nodes, &count, &(int){0}, &(int){0});
#else
    GMSH(gmshModelMeshGetElement, tags[e], &type, &nodes, &count);
#endif
    count = SMALLER(count, most);
    memcpy(node_tags + filled, nodes, count * sizeof *nodes);
    memcpy(node_values + filled * components, values + e * stride, count * components * sizeof *values);
    filled += count;
  }
  header.count = filled;
  fputs(REPORT_WARNING "the view has values at each element's nodes; those at one node are averaged\n",
        stderr);
  write_samples(answer, header, node_tags, node_values);
}

void write_view(FILE *answer, const char *name) {
  SCRATCH int *views = NULL;
  size_t view_count = 0, count = 0, length = 0;
  GMSH(gmshViewGetTags, &views, &view_count);
  const int view = choose_view(name, (int)view_count);
  SCRATCH char *steps = text_format("View[%d].NbTimeStep", view);
  SCRATCH char *kind = NULL;
  SCRATCH size_t *tags = NULL;
  SCRATCH double *values = NULL;
  double time = 0;
  int components = 0;
  GMSH(gmshViewGetHomogeneousModelData, views[view], (int)session_option(steps) - 1, &kind, &tags, &count,
       &values, &length, &time, &components);
  if (count == 0) session_refuse("the view has no values at its last time step");
  if (components != 1 && components != 3)
    session_refuse("the view has %d components, and a field has 1 or 3; save each as a view of its own",
                   components);
  const ViewHeader header = {count, components, strcmp(kind, "ElementData") == 0};
  if (strcmp(kind, "ElementNodeData") == 0)
    write_element_nodes(answer, header, tags, values, length / count);
  else
    write_samples(answer, header, tags, values);
}
