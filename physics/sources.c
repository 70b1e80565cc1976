#include "physics/sources.h"

#include "common/memory.h"

#include "mesh/sample/locate.h"
#include "physics/model.h"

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

static Status add_points(Sources *sources, int index, const SegmentRule *rule, const State *state,
                         const Communicator *comm) {
  const PointSource *source = &sources->problem->point_sources[index];
  double inside = 0;
  for (int p = 0; p < rule->count; p++) {
    inside += rule->lengths[p];
    if (rule->spots[p].location.cell >= 0)
      *APPEND(sources->points, sources->point_count) =
          weights_at(state->mesh, index, source->is_well, &rule->spots[p], rule->lengths[p]);
  }
  sources->first_points[index + 1] = sources->point_count;
  if (inside == 0 || rule->length_outside > 1e-6 * inside) return outside(source, state->mesh);
  return weigh(sources, sources->first_points[index], source, state, comm);
}

/* A well that is a flow's point source has its points, and their rates, which may depend on the flow's
 * solution. They are its shares too, unless nothing flows. */
static void take_points(Sources *sources, int index, const Solved *solved, const Communicator *comm) {
  const PointSource *well = &sources->problem->point_sources[index];
  const Solved flow = solved[well->flow.field];
  const Sources *theirs = &flow.model->sources;
  double total = 0;
  for (int p = theirs->first_points[well->flow_source]; p < theirs->first_points[well->flow_source + 1];
       p++) {
    PointWeights *point = APPEND(sources->points, sources->point_count);
    *point = theirs->points[p];
    point->flow_rate = well->flow.times * point_rate(theirs, point, flow.state).rate;
    point->source = index, point->is_well = true;
    if (point->ours) total += fabs(point->flow_rate);
  }
  sources->first_points[index + 1] = sources->point_count;
  total = comm_total(comm, total);
  for (int p = sources->first_points[index]; p < sources->point_count && total > 0; p++)
    sources->points[p].share = fabs(sources->points[p].flow_rate) / total;
}

Status sources_create(const Problem *problem, FormulaPool *pool, const State *state, const Solved *solved,
                      const Communicator *comm, Sources *sources) {
  const int count = problem->point_source_count;
  *sources = (Sources){problem, .first_points = NEW(int, count + 1), .tapes = NEW(Tape *, count)};
  SCRATCH SegmentRule *rules = NEW(SegmentRule, count);
  for (int s = 0; s < count; s++) {
    const PointSource *source = &problem->point_sources[s];
    const Formula *formulas[] = {source->rate, formula_partial(pool, source->rate, VAR_U), source->value};
    sources->tapes[s] = tape_create(formulas, COUNT_OF(formulas));
    sources->uses |= sources->tapes[s]->uses;
    memcpy(rules[s].start, source->start, sizeof source->start);
    memcpy(rules[s].end, source->end, sizeof source->end);
  }
  segment_rules_find(state->mesh, comm, rules, count);
  Status status = OK;
  for (int s = 0; s < count; s++) {
    if (!status && problem->point_sources[s].flow.is_given)
      take_points(sources, s, solved, comm);
    else if (!status)
      status = add_points(sources, s, &rules[s], state, comm);
    segment_rule_free(&rules[s]);
  }
  return status;
}

void sources_free(Sources *sources) {
  for (int s = 0; sources->tapes && s < sources->problem->point_source_count; s++)
    tape_destroy(&sources->tapes[s]);
  FREE(sources->tapes, sources->points, sources->first_points);
  *sources = (Sources){0};
}

PointRate point_rate(const Sources *sources, const PointWeights *point, const State *state) {
  double values[3];
  evaluate_in_cell(state, point->cell, point->reference, sources->tapes[point->source], values);
  return (PointRate){point->flow_rate + point->share * values[0], point->share * values[1], values[2]};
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
