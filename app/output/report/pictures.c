/* The sections of a report that show the solution and the mesh. */
#include "app/output/picture/colour.h"
#include "app/output/report/report.h"
#include "common/memory.h"
#include "mesh/lineage.h"

#include <inttypes.h>

enum { LEVELS = 32, MOST_GROUPS = 40 }; /* few colours show contours, and keep the page small */

static Status add_slice(const Report *report, const SliceView *view, const Png *colour_bar) {
  const Slice *slice = &view->slice;
  const Mesh *mesh = report->snapshot->system->unknowns[view->equation].state.mesh;
  const double *lower = mesh->facts.lower, *upper = mesh->facts.upper;
  const Range range = report->outcome->equations[view->equation].range;
  const Axis scale = colour_scale(slice, fmax(fabs(range.lowest), fabs(range.highest)));
  SCOPED(encoded_image_free) Png png = {0};
  TRY(image_encode(image_of_values(&slice->raster, &scale, LEVELS), &png));
  SCRATCH char *title = slice_title(slice, report->problem->equations[view->equation].name,
                                    report->problem->time.transient ? &report->snapshot->time : NULL);
  page_map_chart(report->page, &(MapChart){title,
                                           axis_name(slice->across),
                                           axis_name(slice->up),
                                           {lower[slice->across], lower[slice->up]},
                                           {upper[slice->across], upper[slice->up]},
                                           (double)slice->raster.width / slice->raster.height,
                                           &png,
                                           colour_bar,
                                           scale});
  return OK;
}

/* A line that runs along an axis is plotted over that coordinate. */
static void add_line(Page *page, const Line *line, int dimension, const char *unknown) {
  const double *start = line->rows[0] + LINE_X, *end = line->rows[line->count - 1] + LINE_X;
  int changing = 0, axis = 0;
  for (int d = 0; d < 3; d++)
    if (start[d] != end[d]) changing++, axis = d;
  SCOPED(text_free) Text title = {0};
  text_add(&title, "%s", unknown);
  for (int k = 0; k < 2 * dimension && dimension > 1; k++)
    text_add(&title, "%s%.8g%s",
             k == 0           ? " from ("
             : k == dimension ? " to ("
                              : ", ",
             (k < dimension ? start : end)[k % dimension], (k + 1) % dimension ? "" : ")");
  const Series series = {.count = line->count,
                         .x = line->rows[0] + (changing == 1 ? LINE_X + axis : LINE_S),
                         .y = line->rows[0] + LINE_U,
                         .stride = LINE_WIDTH,
                         .markers = line->count < 25};
  page_line_chart(page, &(LineChart){title.data, changing == 1 ? axis_name(axis) : "distance", unknown,
                                     .series_count = 1, .series = &series});
}

Status report_solution(const Report *report) {
  const Views *views = report->views;
  SCOPED(encoded_image_free) Png colour_bar = {0};
  TRY(image_encode(image_of_colour_bar(LEVELS), &colour_bar));
  page_heading(report->page, "Solution");
  page_begin_columns(report->page);
  for (int i = 0; i < views->slice_count; i++) TRY(add_slice(report, &views->slices[i], &colour_bar));
  for (int i = 0; i < views->line_count; i++)
    add_line(report->page, &views->lines[i].line, report->snapshot->mesh->facts.dimension,
             report->problem->equations[views->lines[i].equation].name);
  page_end_columns(report->page);
  return OK;
}

static void add_groups(TextTable *table, const Mesh *mesh, int dimension, const char *label) {
  SCOPED(text_free) Text list = {0};
  int count = 0;
  for (const Group *group = mesh->groups; group < mesh->groups + mesh->group_count; group++)
    if (group->dimension == dimension && count++ < MOST_GROUPS)
      text_add(&list, "%s%s (%" PRId64 ")", list.data ? ", " : "", group->name, group->count);
  if (count > MOST_GROUPS) text_add(&list, " and %d more", count - MOST_GROUPS);
  if (count > 0) report_fact(table, label, "%s", list.data);
}

static void add_mesh_facts(Page *page, const Mesh *mesh) {
  const MeshFacts *facts = &mesh->facts;
  SCOPED(text_table_free) TextTable table = text_table_create("", "", NULL);
  report_fact(&table, "Source", "%s", mesh->name);
  report_fact(&table, "Nodes", "%" PRId64, facts->node_count);
  for (CellType type = 0; type < CELL_TYPE_COUNT; type++)
    if (facts->cells_of_type[type])
      report_fact(&table, "Cells", "%" PRId64 " of type %s", facts->cells_of_type[type],
                  cell_info(type)->name);
  if (facts->reoriented_cells)
    report_fact(&table, "Reoriented", "%" PRId64 " cells", facts->reoriented_cells);
  if (facts->part_count > 1) report_fact(&table, "Separate parts", "%d", facts->part_count);
  static const char *const MEANINGS[] = {[GEOMETRY_LINE] = "a line; integrals are per unit area",
                                         [GEOMETRY_PLANE] = "a plane; integrals are per unit thickness",
                                         [GEOMETRY_AXISYMMETRIC] =
                                             "axisymmetric about y; integrals are over the whole revolution"};
  if (facts->dimension < 3) report_fact(&table, "Geometry", "%s", MEANINGS[facts->geometry]);
  report_fact(&table, "Volume", "%.8g", facts->volume);
  for (int d = 0; d < facts->dimension; d++)
    report_fact(&table, axis_name(d), "%.10g to %.10g", facts->lower[d], facts->upper[d]);
  add_groups(&table, mesh, mesh->facts.dimension, "Regions (cells)");
  add_groups(&table, mesh, mesh->facts.dimension - 1, "Boundaries (faces)");
  page_table(page, &table);
}

static Status add_surface(const Report *report) {
  const Surface *surface = &report->views->surface;
  SCOPED(encoded_image_free) Png png = {0};
  TRY(image_encode(surface_image(surface), &png));
  SCOPED(text_free) Text caption = {0};
  text_add(&caption,
           report->snapshot->mesh->facts.dimension == 3 ? "Seen from +x, −y, +z" : "x to the right, y up");
  for (int d = 0; d < 3; d++)
    if (surface->stretch[d] > 1)
      text_add(&caption, "; %s stretched %.0f times", axis_name(d), surface->stretch[d]);

  page_keyed_image(report->page, &png, caption.data, surface->regions,
                   SMALLER(surface->region_count, MOST_GROUPS));
  return OK;
}

Status report_mesh(const Report *report) {
  page_heading(report->page, "Mesh");
  page_begin_columns(report->page);
  if (report->views->surface.raster.pixels) TRY(add_surface(report));
  add_mesh_facts(report->page, mesh_root(report->snapshot->mesh));
  page_end_columns(report->page);
  return OK;
}
