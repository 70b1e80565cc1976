#include "app/output/picture/surface.h"

#include "app/output/mesh_data.h"
#include "app/output/picture/colour.h"
#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/block.h"

enum { MOST_WIDTH = 520, MOST_HEIGHT = 360 };

static const double LIGHT[3] = {0.1, -0.5, 0.86};

/* A face is drawn as a fan of triangles around its centre, and this is one of them. The value at each of its
 * points is the distance from the face's edge, in pixels, which is how the edge gets drawn. */
typedef struct {
  uint32_t colour;
  double brightness;
  double contrast; /* of the edge: less for a tiny face, whose edges would only be noise */
} Wedge;

static void shade(void *context, const Vertex *point, double *pixel) {
  const Wedge *wedge = context;
  const double on_edge = LARGER(1 - point->value, 0);
  /* Few shades keep the file small. */
  const int level =
      8 * (int)(32 * wedge->brightness - (int)(32 * wedge->brightness * wedge->contrast * on_edge + 0.5));
  uint32_t colour = 0;
  for (int shift = 0; shift < 24; shift += 8) {
    const uint32_t pale = 96 + (wedge->colour >> shift & 255) * 5 / 8;
    colour |= pale * level / 256 << shift;
  }
  pixel[0] = point->nearness, pixel[1] = colour;
}

static void draw_wedge(Surface *surface, Vertex centre, Vertex from, Vertex to, uint32_t colour) {
  const double radius[3] = {from.x - centre.x, from.y - centre.y, from.nearness - centre.nearness},
               edge[3] = {to.x - from.x, to.y - from.y, to.nearness - from.nearness};
  double normal[3], light[3];
  vec3_cross(edge, radius, normal); /* outward, since the view's axes are left-handed */
  if (normal[2] <= 0) return;
  for (int d = 0; d < 3; d++) light[d] = vec3_dot(surface->camera.view[d], LIGHT);
  centre.value = normal[2] / hypot(edge[0], edge[1]);
  Wedge wedge = {colour, 0.74 + 0.26 * vec3_dot(normal, light) / vec3_length(normal),
                 SMALLER(centre.value / 4, 0.5)};
  raster_triangle(&surface->raster, (const Vertex[]){centre, from, to}, shade, &wedge);
}

static void draw_polygon(Surface *surface, const Mesh *mesh, CellType type, const int32_t *nodes,
                         uint32_t colour) {
  const CellInfo *info = cell_info(type);
  const int count = info->corner_count * info->order;
  Vertex outline[MAX_FACE_NODES], centre = {0};
  for (int i = 0; i < count; i++) {
    const int32_t node = nodes[i / info->order + i % info->order * info->corner_count];
    outline[i] = camera_project(&surface->camera, mesh->coordinates[node]);
    vertex_add(&centre, 1.0 / count, &outline[i]);
  }
  for (int i = 0; i < count; i++) draw_wedge(surface, centre, outline[i], outline[(i + 1) % count], colour);
}

/* Names the regions, and returns each zone's colour in a new array. */
static uint32_t *colour_zones(const Mesh *mesh, const Communicator *comm, Surface *surface) {
  SCRATCH double *has_cells = NEW(double, mesh->zone_count);
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) has_cells[mesh->cell_zones[cell]] = 1;
  comm_maximum(comm, has_cells, mesh->zone_count);
  uint32_t *colours = NEW(uint32_t, mesh->zone_count);
  for (int32_t zone = 0; zone < mesh->zone_count; zone++) {
    const int32_t group = zone_main_group(mesh, zone);
    colours[zone] = PAGE_COLOURS[PAGE_COLOUR_COUNT - 1];
    if (group < 0 || has_cells[zone] == 0) continue;
    int region = 0;
    while (region < surface->region_count && surface->regions[region] != mesh->groups[group].name) region++;
    if (region == surface->region_count)
      *APPEND(surface->regions, surface->region_count) = mesh->groups[group].name;
    colours[zone] = PAGE_COLOURS[region % PAGE_COLOUR_COUNT];
  }
  return colours;
}

Surface surface_create(const Mesh *mesh, const Communicator *comm) {
  Surface surface = {0};
  if (mesh->facts.dimension == 1) return surface;
  surface.camera = camera_around(&mesh->facts, MOST_WIDTH, MOST_HEIGHT);
  surface.raster = raster_create(surface.camera.width, surface.camera.height, 2);
  SCRATCH uint32_t *colours = colour_zones(mesh, comm, &surface);
  const bool is_solid = mesh->facts.dimension == 3;
  SCOPED(blocks_free) BlockList list = blocks_create(mesh, is_solid, NULL, NULL);
  for (const Block *block = list.blocks; block != list.blocks + list.count; block++)
    for (int32_t k = 0, buffer[MAX_FACE_NODES]; k < block->count; k++) {
      const int32_t cell = block_cell(mesh, block, k);
      if (mesh->cell_owned[cell] && !(is_solid && mesh->faces[block->members[k]].interior))
        draw_polygon(&surface, mesh, block->type, block_nodes(mesh, block, k, buffer),
                     colours[mesh->cell_zones[cell]]);
    }
  raster_finish(&surface.raster, comm);
  return surface;
}

void surface_free(Surface *surface) {
  raster_free(&surface->raster);
  free(TAKE(surface->regions));
}

static uint32_t colour_of(UNUSED const void *context, const Neighbourhood *around) {
  return 0xFF000000U | (uint32_t)around->pixel[1];
}

cairo_surface_t *surface_image(const Surface *surface) {
  return image_create(&surface->raster, colour_of, NULL);
}
