#include "app/output/picture/surface.h"

#include "app/output/mesh_data.h"
#include "app/output/picture/colour.h"
#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/block.h"

enum { MOST_WIDTH = 520, MOST_HEIGHT = 360, MARGIN = 4, MOST_ASPECT = 12, STRETCHED_ASPECT = 6 };
/* A pixel holds its nearness, as a whole number, times this, plus its colour. The raster keeps the larger
 * number, and so acts as a depth buffer. */
enum { COLOUR_COUNT = 1 << 24 };

/* Rightward, downward and towards the viewer, who stands on the side of high x, low y and high z. */
static const double OBLIQUE[3][3] = {{0.8660, 0.5, 0}, {0.2113, -0.3660, -0.9063}, {0.4532, -0.7849, 0.4226}};
static const double FROM_ABOVE[3][3] = {{1, 0, 0}, {0, -1, 0}, {0, 0, 1}};
static const double LIGHT[3] = {0.1, -0.5, 0.86};

typedef struct {
  const double (*view)[3];
  double centre[3], scale[3]; /* from coordinates to pixels, before turning */
  double middle[2];           /* of the raster */
} Camera;

/* One triangle of the fan around a face's centre. */
typedef struct {
  uint32_t colour;
  double brightness;
  double height; /* in pixels, from the centre to the face's edge */
} Facet;

static double shade(const void *context, double nearness, const double weights[3]) {
  const Facet *facet = context;
  const double on_edge = LARGER(1 - weights[0] * facet->height, 0);
  const double contrast = SMALLER(facet->height / 4, 0.5); /* the edges of tiny faces would only be noise */
  /* Few shades keep the file small. */
  const int level =
      8 * (int)(32 * facet->brightness - (int)(32 * facet->brightness * contrast * on_edge + 0.5));
  uint32_t colour = 0;
  for (int shift = 0; shift < 24; shift += 8) {
    const uint32_t pale = 96 + (facet->colour >> shift & 255) * 5 / 8;
    colour |= pale * level / 256 << shift;
  }
  return (double)(int64_t)(nearness * 1024) * COLOUR_COUNT + colour;
}

/* In pixels; the third coordinate, the nearness, is positive. */
static void project(const Camera *camera, const double position[3], double seen[3]) {
  double scaled[3];
  for (int d = 0; d < 3; d++) scaled[d] = (position[d] - camera->centre[d]) * camera->scale[d];
  for (int d = 0; d < 3; d++)
    seen[d] = vec3_dot(camera->view[d], scaled) + (d < 2 ? camera->middle[d] : 4 * MOST_WIDTH);
}

static void draw_facet(Raster *raster, const Camera *camera, const double centre[3], const double from[3],
                       const double to[3], uint32_t colour) {
  double radius[3], edge[3], normal[3], light[3];
  vec3_subtract(from, centre, radius);
  vec3_subtract(to, from, edge);
  vec3_cross(edge, radius, normal); /* outward, since the view's axes are left-handed */
  if (normal[2] <= 0) return;
  for (int d = 0; d < 3; d++) light[d] = vec3_dot(camera->view[d], LIGHT);
  const Facet facet = {colour, 0.74 + 0.26 * vec3_dot(normal, light) / vec3_length(normal),
                       normal[2] / hypot(edge[0], edge[1])};
  const Vertex vertices[3] = {
      {centre[0], centre[1], centre[2]}, {from[0], from[1], from[2]}, {to[0], to[1], to[2]}};
  raster_triangle(raster, vertices, shade, &facet);
}

static void draw_polygon(Raster *raster, const Camera *camera, const Mesh *mesh, CellType type,
                         const int32_t *nodes, uint32_t colour) {
  const CellInfo *info = cell_info(type);
  const int count = info->corner_count * info->order;
  double outline[MAX_FACE_NODES][3], centre[3] = {0};
  for (int i = 0; i < count; i++) {
    project(camera, mesh->coordinates[nodes[i / info->order + i % info->order * info->corner_count]],
            outline[i]);
    for (int d = 0; d < 3; d++) centre[d] += outline[i][d] / count;
  }
  for (int i = 0; i < count; i++)
    draw_facet(raster, camera, centre, outline[i], outline[(i + 1) % count], colour);
}

/* Sizes the raster to the mesh's bounding box. */
static Camera frame(const MeshFacts *facts, Surface *surface) {
  Camera camera = {facts->dimension == 3 ? OBLIQUE : FROM_ABOVE, .middle = {0}};
  double size[3], seen[2] = {0};
  vec3_subtract(facts->upper, facts->lower, size);
  const double longest = fmax(size[0], fmax(size[1], size[2]));
  for (int d = 0; d < facts->dimension; d++) {
    surface->stretch[d] = longest > MOST_ASPECT * size[d] ? round(longest / size[d] / STRETCHED_ASPECT) : 1;
    for (int i = 0; i < 2; i++) seen[i] += fabs(camera.view[i][d]) * size[d] * surface->stretch[d];
  }
  const double scale = fmin((MOST_WIDTH - 2 * MARGIN) / seen[0], (MOST_HEIGHT - 2 * MARGIN) / seen[1]);
  surface->raster = raster_create((int)(scale * seen[0]) + 2 * MARGIN, (int)(scale * seen[1]) + 2 * MARGIN);
  camera.middle[0] = surface->raster.width / 2.0, camera.middle[1] = surface->raster.height / 2.0;
  for (int d = 0; d < 3; d++) {
    camera.centre[d] = facts->lower[d] + size[d] / 2;
    camera.scale[d] = scale * surface->stretch[d];
  }
  return camera;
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
  const Camera camera = frame(&mesh->facts, &surface);
  SCRATCH uint32_t *colours = colour_zones(mesh, comm, &surface);
  const bool is_solid = mesh->facts.dimension == 3;
  SCOPED(blocks_free) BlockList list = blocks_create(mesh, is_solid, NULL, NULL);
  for (const Block *block = list.blocks; block != list.blocks + list.count; block++)
    for (int32_t k = 0, buffer[MAX_FACE_NODES]; k < block->count; k++) {
      const int32_t cell = block_cell(mesh, block, k);
      if (mesh->cell_owned[cell] && !(is_solid && mesh->faces[block->members[k]].interior))
        draw_polygon(&surface.raster, &camera, mesh, block->type, block_nodes(mesh, block, k, buffer),
                     colours[mesh->cell_zones[cell]]);
    }
  raster_finish(&surface.raster, comm);
  return surface;
}

void surface_free(Surface *surface) {
  raster_free(&surface->raster);
  free(TAKE(surface->regions));
}

static uint32_t colour_of(UNUSED const void *context, double pixel) {
  return 0xFF000000U | (uint32_t)((int64_t)pixel % COLOUR_COUNT);
}

cairo_surface_t *surface_image(const Surface *surface) {
  return image_create(&surface->raster, colour_of, NULL);
}
