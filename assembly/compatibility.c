/* The compatibility condition of a pure Neumann problem: it has a solution only if its fluxes and sources add
 * up to zero. On a mesh they never quite do, so the check allows for typed digits, for quadrature, and for
 * flat faces on a curved body. */
#include "assembly/floating.h"

#include "common/numbers.h"
#include "common/text.h"
#include "common/vec3.h"
#include "mesh/sample/integrals.h"

#include <string.h>

/* Sums over all loads. */
enum {
  NET,
  GROSS,  /* of their magnitudes */
  DOUBT,  /* the error that quadrature may make in NET */
  SHAPED, /* the magnitudes that go with the area or volume of the mesh, as a total does not */
  SUM_COUNT
};

static double our_amount(const Point *point) {
  return sample_owned_share(point->over.state->mesh, point->sample) * point->sample->weight *
         point->values[0];
}

/* In each cell or face, the distance between the solver's rule and a higher one bounds the error of the
 * higher one. A total is given as it arrives, by the solver's rule. */
static void add_load(const Block *block, const State *state, const Formula *load, bool is_total,
                     double sums[SUM_COUNT]) {
  if (!load) return;
  SCRATCH double *differences = NEW(double, block->count);
  EACH_POINT (point, block, state, is_total ? RULE_SOLVE : RULE_ACCURATE, &load, 1) {
    const double amount = our_amount(&point);
    sums[NET] += amount, sums[GROSS] += fabs(amount), sums[SHAPED] += is_total ? 0 : fabs(amount);
    differences[point.k] += amount;
  }
  if (is_total) return;
  EACH_POINT (point, block, state, RULE_SOLVE, &load, 1) differences[point.k] -= our_amount(&point);
  for (int32_t k = 0; k < block->count; k++) sums[DOUBT] += fabs(differences[k]);
}

static void add_up_loads(const Model *model, const State *state, double sums[SUM_COUNT]) {
  for (int r = 0; r < model->conditions.robin_count; r++) {
    const RobinTerm *term = &model->conditions.robin[r];
    add_load(&term->block, state, term->supply, term->condition->sharing.is_total, sums);
  }
  const BlockList *cells = &model->media->blocks;
  for (const Block *block = cells->blocks; block != cells->blocks + cells->count; block++) {
    const Medium *medium = &model->media->media[block->medium];
    add_load(block, state, medium->source, medium->given.sharing.is_total, sums);
    add_load(block, state, medium->loads[FORM_VALUE], false, sums);
  }
  for (int p = 0; p < model->sources.point_count; p++) {
    const PointWeights *point = &model->sources.points[p];
    const double rate = point->ours && !point->is_well ? point_rate(&model->sources, point, state).rate : 0;
    sums[NET] += rate, sums[GROSS] += fabs(rate);
  }
  comm_sum(model->comm, sums, SUM_COUNT);
}

/* Where outer faces meet. */
typedef struct {
  int count;
  double normals[8][3]; /* of the first faces */
  double angle;         /* the largest between two of them, unless that is an edge of the body */
} Vertex;

static void add_normal(Vertex *vertex, const double normal[3]) {
  const double angle_of_edge = 0.55;
  for (int k = 0; k < vertex->count; k++) {
    const double angle = acos(fmin(vec3_dot(vertex->normals[k], normal), 1));
    if (angle < angle_of_edge) vertex->angle = fmax(vertex->angle, angle);
  }
  if (vertex->count < COUNT_OF(vertex->normals))
    memcpy(vertex->normals[vertex->count++], normal, sizeof(double[3]));
}

/* The share by which the mesh may miss the area and volume of a curved body. Flat faces that meet at an angle
 * a miss a^2 / 6 of a disc, and curved ones of order 2 under a^4 / 900. */
static double faceting_error(const Model *model) {
  const Mesh *mesh = model->mesh;
  SCRATCH int32_t *places = NEW(int32_t, mesh->owned_node_count); /* in `vertices`, plus one */
  SCRATCH Vertex *vertices = NULL;
  int32_t count = 0;
  SCOPED(blocks_free) BlockList faces = blocks_create(mesh, true, NULL, NULL);
  for (int b = 0; b < faces.count; b++)
    EACH_POINT (centre, &faces.blocks[b], &model->start, RULE_CENTRE) {
      if (!face_is_outer(&mesh->faces[centre.member])) continue;
      int32_t nodes[MAX_FACE_NODES];
      for (int i = mesh_face_nodes(mesh, centre.member, nodes) - 1; i >= 0; i--) {
        if (nodes[i] >= mesh->owned_node_count) continue;
        if (!places[nodes[i]]) APPEND(vertices, count), places[nodes[i]] = count;
        add_normal(&vertices[places[nodes[i]] - 1], centre.sample->normal);
      }
    }
  double sums[2] = {0};
  for (int32_t k = 0; k < count; k++)
    if (vertices[k].angle > 1e-4) sums[0] += vertices[k].angle * vertices[k].angle, sums[1]++;
  comm_sum(model->comm, sums, 2);
  const double square = sums[0] / fmax(sums[1], 1);
  return mesh->facts.order == 1 ? square / 6 : square * square / 900;
}

Status floating_check(const Model *model, const State *state, Log *log) {
  const double typed_digits = 1e-6, worth_a_warning = 1e-3;
  double sums[SUM_COUNT] = {0};
  add_up_loads(model, state, sums);
  if (fabs(sums[NET]) <= typed_digits * sums[GROSS]) return OK;
  const double in = (sums[GROSS] + sums[NET]) / 2, out = (sums[GROSS] - sums[NET]) / 2;
  const double allowed = typed_digits * sums[GROSS] + sums[DOUBT] + faceting_error(model) * sums[SHAPED];
  SCRATCH char *when = text_format(model->problem->time.transient ? " at t = %s" : "",
                                   number_beside(state->time, model->start.time).text);
  if (fabs(sums[NET]) > fmin(allowed, sums[GROSS] / 10))
    return fail_at(model->equation->place,
                   "the problem is singular: nothing sets the level of %s in %s, and its fluxes and sources "
                   "do not balance%s: %s enters and %s leaves, an imbalance of %.6g; make them balance, or "
                   "give it a <fixed>, <transfer> or <inflow> condition, or a <reaction>",
                   model->equation->name, model->mesh->name, when, number_beside(in, out).text,
                   number_beside(out, in).text, sums[NET]);
  if (fabs(sums[NET]) > worth_a_warning * in)
    log_warning(log,
                "%s enters and %s leaves; the imbalance of %.3g may come from the mesh, so it is spread over "
                "the volume. Refine the mesh, or give fluxes and sources as totals",
                number_beside(in, out).text, number_beside(out, in).text, sums[NET]);
  return OK;
}
