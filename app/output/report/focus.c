#include "app/output/report/focus.h"

#include "common/memory.h"

#include <string.h>

/* The centroid of (u - mean)^2, to a twentieth of the box. */
static void find_centroid(const State *state, double mean, const Communicator *comm, double centroid[3]) {
  const Mesh *mesh = state->mesh;
  const double *lower = mesh->facts.lower, *upper = mesh->facts.upper;
  double moments[4] = {0};
  for (int32_t node = 0; node < mesh->owned_node_count; node++) {
    const double weight = (state->u[node] - mean) * (state->u[node] - mean);
    for (int d = 0; d < 3; d++) moments[d] += weight * (mesh->coordinates[node][d] - lower[d]);
    moments[3] += weight;
  }
  comm_sum(comm, moments, 4);
  for (int d = 0; d < mesh->facts.dimension && isnormal(moments[3]); d++) {
    const double size = upper[d] - lower[d], fraction = moments[d] / moments[3] / size;
    centroid[d] = lower[d] + size * (fabs(fraction - 0.5) < 0.05 ? 0.5 : round(20 * fraction) / 20);
  }
}

/* The top of the solution is the nodes where u is at least `height` above the mean, or that far below it for
 * a negative height. Finds their bounding box, and as the peak the one that is nearest to `near`. Node ids
 * break ties, so that the answer does not depend on the ranks. */
static void find_peak(const State *state, double mean, double height, const double near[3],
                      const Communicator *comm, double peak[3], double box[2][3]) {
  const Mesh *mesh = state->mesh;
  double best = INFINITY;
  for (int32_t node = 0; node < mesh->owned_node_count; node++) {
    if ((state->u[node] - mean) / height < 1) continue;
    const double *position = mesh->coordinates[node];
    double distance = 0;
    for (int d = 0; d < 3 && d < mesh->facts.dimension; d++) {
      distance += fabs(position[d] - near[d]) / (mesh->facts.upper[d] - mesh->facts.lower[d]);
      box[0][d] = SMALLER(box[0][d], position[d]), box[1][d] = LARGER(box[1][d], position[d]);
    }
    const double score = round(1e4 * distance) * 0x1p32 + mesh->node_ids[node];
    if (score < best) best = score, memcpy(peak, position, sizeof(double[3]));
  }
  if (-comm_largest(comm, -best) != best) peak[0] = peak[1] = peak[2] = -INFINITY;
  comm_maximum(comm, peak, 3);
  comm_minimum(comm, box[0], 3);
  comm_maximum(comm, box[1], 3);
}

Focus focus_find(const State *state, Range values, const Communicator *comm) {
  const Mesh *mesh = state->mesh;
  const double *lower = mesh->facts.lower, *upper = mesh->facts.upper;
  double mean = 0, centroid[3],
         top[2][3] = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  for (int32_t node = 0; node < mesh->owned_node_count; node++) mean += state->u[node];
  mean = comm_total(comm, mean) / (double)mesh->facts.node_count;
  Focus focus = {0};
  for (int d = 0; d < 3; d++) focus.peak[d] = centroid[d] = (lower[d] + upper[d]) / 2;
  if (values.highest - values.lowest > 1e-6 * fabs(mean)) {
    find_centroid(state, mean, comm, centroid);
    const double above = values.highest - mean, below = values.lowest - mean;
    find_peak(state, mean, 0.9 * (-below > 2 * above ? below : above), centroid, comm, focus.peak, top);
  }

  for (int d = 0; d < 3 && d < mesh->facts.dimension; d++) {
    const double size = upper[d] - lower[d], peak = focus.peak[d];
    focus.is_inside[d] = fmin(peak - lower[d], upper[d] - peak) > 0.01 * size;
    /* The centroid is the rounder number, and as good where the peak is broad enough to hold it. */
    const bool is_as_good =
        fabs(centroid[d] - peak) < 0.03 * size && top[0][d] < centroid[d] && centroid[d] < top[1][d];
    const bool is_at_peak = focus.is_inside[d] && !is_as_good;
    double unit = pow(10, floor(log10(size / 99))),
           level = unit * round((is_at_peak ? peak : centroid[d]) / unit);
    /* A narrow peak takes more digits. */
    for (int digits = 0; is_at_peak && digits < 3 && (level < top[0][d] || level > top[1][d]); digits++)
      unit /= 10, level = unit * round(peak / unit);
    focus.point[d] = fmin(fmax(level, lower[d]), upper[d]) + 0.0; /* the sum turns -0 into 0 */
  }
  return focus;
}
