#include "app/output/picture/camera.h"

#include "common/vec3.h"

#include <string.h>

Camera camera_facing(const MeshFacts *box, int across, int up, double level, int size) {
  enum { MOST_ASPECT = 5, STRETCHED_ASPECT = 3 };
  const int axis = 3 - across - up;
  const double width = box->upper[across] - box->lower[across], height = box->upper[up] - box->lower[up];
  double aspect = width / height;
  Camera camera = {.stretch = {1, 1, 1}};
  if (aspect > MOST_ASPECT) camera.stretch[up] = aspect / STRETCHED_ASPECT;
  if (aspect * MOST_ASPECT < 1) camera.stretch[across] = 1 / aspect / STRETCHED_ASPECT;
  aspect *= camera.stretch[across] / camera.stretch[up];
  camera.width = (int)lround(size * fmin(aspect, 1)), camera.height = (int)lround(size / fmax(aspect, 1));

  camera.view[0][across] = 1, camera.view[1][up] = -1, camera.view[2][axis] = 1;
  camera.centre[across] = box->lower[across] + width / 2, camera.scale[across] = camera.width / width;
  camera.centre[up] = box->lower[up] + height / 2, camera.scale[up] = camera.height / height;
  camera.centre[axis] = level, camera.scale[axis] = 1;
  return camera;
}

Camera camera_around(const MeshFacts *box, int most_width, int most_height) {
  enum { MARGIN = 2, MOST_ASPECT = 12, STRETCHED_ASPECT = 4 };
  static const double OBLIQUE[3][3] = {
      {0.866025, 0.5, 0}, {0.211309, -0.365998, -0.906308}, {0.453154, -0.784886, 0.422618}};
  static const double FROM_ABOVE[3][3] = {{1, 0, 0}, {0, -1, 0}, {0, 0, 1}};
  Camera camera = {.stretch = {1, 1, 1}};
  memcpy(camera.view, box->dimension == 3 ? OBLIQUE : FROM_ABOVE, sizeof camera.view);
  double size[3], seen[2] = {0};
  vec3_subtract(box->upper, box->lower, size);
  const double longest = fmax(size[0], fmax(size[1], size[2]));
  for (int d = 0; d < box->dimension; d++) {
    if (longest > MOST_ASPECT * size[d]) camera.stretch[d] = round(longest / size[d] / STRETCHED_ASPECT);
    for (int i = 0; i < 2; i++) seen[i] += fabs(camera.view[i][d]) * size[d] * camera.stretch[d];
  }
  const double scale = fmin((most_width - 2 * MARGIN) / seen[0], (most_height - 2 * MARGIN) / seen[1]);
  camera.width = (int)(scale * seen[0]) + 2 * MARGIN, camera.height = (int)(scale * seen[1]) + 2 * MARGIN;
  for (int d = 0; d < 3; d++) {
    camera.centre[d] = box->lower[d] + size[d] / 2;
    camera.scale[d] = scale * camera.stretch[d];
  }
  return camera;
}

Vertex camera_project(const Camera *camera, const double position[3]) {
  double scaled[3];
  for (int d = 0; d < 3; d++) scaled[d] = (position[d] - camera->centre[d]) * camera->scale[d];
  return (Vertex){.x = vec3_dot(camera->view[0], scaled) + camera->width / 2.0,
                  .y = vec3_dot(camera->view[1], scaled) + camera->height / 2.0,
                  .nearness = vec3_dot(camera->view[2], scaled)};
}

void camera_locate(const Camera *camera, const Vertex *seen, double position[3]) {
  const double offset[3] = {seen->x - camera->width / 2.0, seen->y - camera->height / 2.0, seen->nearness};
  for (int d = 0; d < 3; d++) {
    const double axis[3] = {camera->view[0][d], camera->view[1][d], camera->view[2][d]};
    position[d] = camera->centre[d] + vec3_dot(axis, offset) / camera->scale[d];
  }
}
