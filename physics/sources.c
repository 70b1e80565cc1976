#include "physics/sources.h"

#include "common/memory.h"
#include "common/vec3.h"
#include "mesh/sample/locate.h"

#include <string.h>

static PointWeights weights_at(const Mesh *mesh, int source, bool is_well, const Spot *spot, double share) {
  PointWeights point = {source, is_well, spot->location.cell, .share = share, .ours = spot->ours};
  memcpy(point.reference, spot->location.reference, sizeof point.reference);
  Shapes shapes;
  Sample sample;
  sample_cell(mesh, point.cell, point.reference, &shapes, &sample);
  point.node_count = sample.node_count;
  for (int i = 0; i < sample.node_count; i++) {
    point.nodes[i] = mesh->masters[sample.nodes[i]];
    /* A point on a face feeds only the nodes of that face. */
    point.shapes[i] = fabs(shapes.value[i]) > 1e-12 ? shapes.value[i] : 0;
  }
  return point;
}

static SegmentRule rule_of(const PointSource *source, const Mesh *mesh, const Communicator *comm) {
  double span[3];
  vec3_subtract(source->end, source->start, span);
  if (vec3_length(span) > 0) return segment_rule_create(mesh, comm, source->start, source->end);
  SegmentRule point = {1, duplicate(source->start, 1, sizeof source->start), NEW(double, 1), 0};
  point.lengths[0] = 1;
  return point;
}

static Status outside(const PointSource *source, const Mesh *mesh) {
  SCRATCH char *extent = mesh_extent(mesh);
  return fail_at(source->place, "\"%s\" reaches outside %s, which spans %s; correct its coordinates",
                 source->name, mesh->name, extent);
}

/* Shares the source out over its points, which are those from `first` on. */
static Status weigh(Sources *sources, int first, const PointSource *source, const State *state,
                    const Communicator *comm) {
  SCOPED(tape_destroy) Tape *tape = tape_create(&source->weight, 1);
  PointWeights *points = sources->points;
  double total = 0;
  for (int t = first; t < sources->point_count; t++) {
    double weight = 1;
    if (source->weight) evaluate_in_cell(state, points[t].cell, points[t].reference, tape, &weight);
    points[t].share *= weight >= 0 ? weight : NAN;
    if (points[t].ours) total += points[t].share;
  }
  total = comm_total(comm, total);
  if (!(total > 0 && isfinite(total)))
    return fail_at(source->place,
                   "the weight of \"%s\" must be finite, nowhere negative and somewhere positive",
                   source->name);
  for (int t = first; t < sources->point_count; t++) points[t].share /= total;
  return OK;
}

static Status add_points(Sources *sources, int index, const State *state, const Communicator *comm) {
  const PointSource *source = &sources->problem->point_sources[index];
  SCOPED(segment_rule_free) SegmentRule rule = rule_of(source, state->mesh, comm);
  SCRATCH Spot *spots = NEW(Spot, rule.count);
  mesh_find_points(state->mesh, comm, (const double(*)[3])rule.points, rule.count, spots);
  const int first = sources->point_count;
  double inside = 0;
  for (int p = 0; p < rule.count; p++) {
    if (spots[p].found) inside += rule.lengths[p];
    if (spots[p].location.cell >= 0)
      *APPEND(sources->points, sources->point_count) =
          weights_at(state->mesh, index, source->is_well, &spots[p], rule.lengths[p]);
  }
  if (inside == 0 || rule.length_outside > 1e-6 * inside) return outside(source, state->mesh);
  return weigh(sources, first, source, state, comm);
}

Status sources_create(const Problem *problem, FormulaPool *pool, const State *state, const Communicator *comm,
                      Sources *sources) {
  *sources = (Sources){problem, .tapes = NEW(Tape *, problem->point_source_count)};
  for (int s = 0; s < problem->point_source_count; s++) {
    const PointSource *source = &problem->point_sources[s];
    const Formula *formulas[] = {source->rate, formula_partial(pool, source->rate, VAR_U), source->value};
    sources->tapes[s] = tape_create(formulas, COUNT_OF(formulas));
    sources->uses |= sources->tapes[s]->uses;
    TRY(add_points(sources, s, state, comm));
  }
  return OK;
}

void sources_free(Sources *sources) {
  for (int s = 0; sources->tapes && s < sources->problem->point_source_count; s++)
    tape_destroy(&sources->tapes[s]);
  FREE(sources->tapes, sources->points);
  *sources = (Sources){0};
}

PointRate point_rate(const Sources *sources, const PointWeights *point, const State *state) {
  double values[3];
  evaluate_in_cell(state, point->cell, point->reference, sources->tapes[point->source], values);
  return (PointRate){point->share * values[0], point->share * values[1], values[2]};
}

Status sources_check(const Sources *sources, const State *state) {
  for (int p = 0; p < sources->point_count; p++) {
    const PointSource *source = &sources->problem->point_sources[sources->points[p].source];
    const PointRate here = point_rate(sources, &sources->points[p], state);
    if (!isfinite(here.rate) || !isfinite(here.value))
      return fail_at(
          source->place,
          "the rate or value of \"%s\" is NaN or infinite; correct its formula, or guard it with if()",
          source->name);
  }
  return OK;
}
