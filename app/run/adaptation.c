#include "app/run/adaptation.h"

#include "app/run/chain.h"
#include "app/run/meshing.h"
#include "app/run/summary.h"
#include "app/text/document.h"
#include "mesh/partition/transfer.h"
#include "mesh/search/sort.h"
#include "mesh/survey/flaws.h"
#include "solver/adapt/estimate.h"
#include "solver/adapt/sizes.h"

enum { MOST_ROUNDS = 40 };

/* An estimate from a coarse mesh says little about a far finer one. */
static const double MOST_GROWTH = 4;

/* Above this estimate, the error does not yet fall as the order says, so the mesh grows as fast as it may. */
static const double UNRESOLVED = 0.5;

/* With more than this share of the volume in cells that the estimate is blind in, it is not believed. */
static const double MOST_BLIND = 0.05;

/* What one solve shows. All but the unknowns is known on rank 0 only. */
typedef struct {
  int64_t unknowns;
  double estimate; /* the relative error of the unknown that has the largest */
  double upright;  /* the same, of the part that lies across the layers of an extrusion */
  double *errors; /* [cell_count of the whole mesh]: the rest, squared, of whichever unknown has most there */
  double *blind;  /* [the same]: the share of the volume, for a cell in which the estimate is blind */
  double blind_share; /* their sum */
  bool leaves_out;    /* some cells, at a point source */
  json_t *results;
  int64_t before; /* the unknowns of the last round */
  double estimate_before;
  int misses; /* how many rounds so far grew but little, meaning to be the last */
} Round;

static void round_free(Round *round) { FREE(round->errors, round->blind), json_decref(round->results); }

/* A uniform solution has no energy, and what the solver leaves of it has no error worth the name. */
static Status add_errors(const Model *model, const Specimen *specimen, Range range, double residual,
                         const Mesh *whole, Round *round) {
  const Problem *problem = model->problem;
  bool has_norm = false, is_driven = false;
  for (const CellTraits *cell = specimen->cells; cell != specimen->cells + specimen->mesh->cell_count;
       cell++) {
    has_norm |= traits_conductivity(cell) > 0 || cell->reaction > 0;
    is_driven |= cell->unbalanced != 0 && cell->fixed && cell->reaction == 0;
    round->leaves_out |= cell->is_at_source;
  }
  if (!has_norm)
    return fail_at(problem->adapt.place,
                   "<adapt> measures the error in the energy norm, and \"%s\" has none, since nothing "
                   "diffuses or reacts; give it a small <diffusivity>",
                   model->equation->name);
  const bool is_uniform = range.highest - range.lowest <=
                          fmin(fmax(100 * residual, 1e-12), 1e-7) * fmax(range.highest, -range.lowest);
  if (is_uniform && !(is_driven && range.highest == range.lowest)) return OK;

  SCOPED(error_estimate_free) ErrorEstimate estimate = estimate_error(specimen);
  if (!(estimate.energy > 0)) return OK;
  const bool is_extruded = problem->mesh.kind == MESH_EXTRUDE;
  round->estimate = fmax(round->estimate, sqrt(estimate.total.error / estimate.energy));
  if (is_extruded) round->upright = fmax(round->upright, sqrt(estimate.total.upright / estimate.energy));
  SCOPED(lookup_free) Lookup by_tag = lookup_create(whole->cell_tags, whole->cell_count);
  for (int32_t cell = 0; cell < specimen->mesh->cell_count; cell++) {
    const CellError own = estimate.cells[cell];
    const size_t k = lookup_find(&by_tag, specimen->mesh->cell_tags[cell]);
    round->errors[k] = fmax(round->errors[k], (own.error - is_extruded * own.upright) / estimate.energy);
    round->blind[k] = fmax(round->blind[k], own.blind);
  }
  round->blind_share = fmax(round->blind_share, estimate.total.blind);
  return OK;
}

static Status solve_round(Context *context, const Problem *problem, const Communicator *comm,
                          const Mesh *whole, Round *round) {
  SCOPED(mesh_destroy) Mesh *copy = whole ? mesh_copy(whole) : NULL;
  SCOPED(chain_free) Chain chain = {0};
  Case *opened = NULL;
  TRY(chain_plan_on(context, problem, comm, &copy, &chain));
  TRY(chain_solve_up_to_last(&chain, &opened));
  TRY(case_compile(opened));
  TRY(comm_conclude(comm, case_solve(opened, opened->assemblers, (SolveSettings){.is_last = true})));
  assemblers_destroy(&opened->assemblers);

  stopwatch_enter(context->call->watch, STAGE_MESH);
  *round = (Round){opened->outcome.statistics.unknowns, .errors = NEW(double, whole ? whole->cell_count : 0),
                   .blind = NEW(double, whole ? whole->cell_count : 0),
                   .results = summary_of_results(problem, opened->outcome.results)};
  for (int e = 0; e < problem->equation_count; e++) {
    const Unknown *unknown = &opened->system.unknowns[e];
    SCOPED(specimen_free) Specimen specimen = specimen_gather(&unknown->model, &unknown->state);
    TRY(comm_agree(comm, whole ? add_errors(&unknown->model, &specimen, opened->outcome.equations[e].range,
                                            opened->outcome.statistics.residual, whole, round)
                               : OK));
  }
  return OK;
}

/* What a coarse mesh is warned of need not hold for the last. */
static Status solve_quietly(Context *context, const Problem *problem, const Communicator *comm,
                            const Mesh *whole, Round *round) {
  const Invocation *call = context->call;
  SCOPED(log_free) Log muted = {.silent = true};
  Invocation quiet = *call;
  quiet.log = &muted, context->call = &quiet;
  const Status status = solve_round(context, problem, comm, whole, round);
  context->call = call;
  return status;
}

/* The nodes stand for the unknowns, which the next solve would count too late. */
static Status remesh_within(const Problem *problem, SizeField *field, double most_nodes, Log *log,
                            Mesh **mesh) {
  for (int attempt = 0; attempt < 3; attempt++) {
    mesh_destroy(mesh);
    TRY(mesh_remesh(&problem->mesh, field, log, mesh));
    const double excess = (double)(*mesh)->node_count / most_nodes;
    if (excess <= 1) break;
    for (int32_t k = 0; k < field->node_count; k++)
      field->sizes[k] *= pow(1.1 * excess, 1.0 / field->dimension);
  }
  return OK;
}

/* Gives a finer mesh, or the reason why there is to be none. The aim lies a little below the tolerance, so as
 * not to creep up on it. */
static Status refine(const Problem *problem, const Round *round, int count, Log *log, Mesh **whole,
                     char **reason) {
  const AdaptSpec *adapt = &problem->adapt;
  const double per_node = fmax((double)round->unknowns / (*whole)->node_count, problem->equation_count == 1);
  const double most_nodes = adapt->unknowns / per_node, room = most_nodes / (*whole)->node_count,
               tolerance = adapt->tolerance;
  const bool is_extruded = problem->mesh.kind == MESH_EXTRUDE, is_only_blind = round->estimate <= tolerance;
  const double rest = sqrt(fmax(round->estimate * round->estimate - round->upright * round->upright, 0));
  const double allowed =
      sqrt(fmax(tolerance * tolerance - round->upright * round->upright, tolerance * tolerance / 4));
  const bool has_stalled = round->unknowns > 2 * round->before && round->upright > round->estimate / 4 &&
                           fabs(round->estimate / round->estimate_before - 1) < 0.07;
  if (is_extruded && (rest <= allowed || has_stalled))
    *reason =
        text_format("%.3g of it lies across the layers, which only more cells=\"...\" in them can lessen",
                    round->upright);
  else if (room < 1.25 || (room < 2 && round->unknowns <= round->before))
    *reason = text_format("a finer mesh would have over %d unknowns; raise \"unknowns\" or the tolerance%s",
                          adapt->unknowns, (*whole)->facts.order == 1 ? ", or use order 2" : "");
  else if (count == MOST_ROUNDS)
    *reason = text_format("%d rounds are the limit", MOST_ROUNDS);
  if (*reason) return OK;

  const double factor =
      round->estimate > UNRESOLVED || is_only_blind ? 0 : pow(0.85, 1 + round->misses) * allowed / rest;
  double sum = 0;
  for (int32_t cell = 0; cell < (*whole)->cell_count; cell++) sum += round->errors[cell];
  SCOPED(sizing_free)
  Sizing sizing =
      sizing_create(&(Refinement){*whole, is_extruded, is_only_blind ? round->blind : round->errors,
                                  .aim = sum * factor * factor, fmin(MOST_GROWTH, 0.9 * room)});
  if (sizing.stuck > allowed * allowed / 2) {
    *reason = text_format("the cells at (%.9g, %.9g, %.9g) are as small as they can be; if a fixed value "
                          "jumps there, the energy is infinite, so let it ramp",
                          sizing.place[0], sizing.place[1], sizing.place[2]);
    return OK;
  }
  return remesh_within(problem, &sizing.field, most_nodes, log, whole);
}

Status adapt_mesh(Context *context, const Problem *problem, const Communicator *comm, Mesh **whole,
                  json_t **rounds) {
  const AdaptSpec *adapt = &problem->adapt;
  Log *log = context->call->log;
  if (adapt->tolerance == 0) return OK;
  *rounds = json_array();
  int64_t before = 0;
  double estimate_before = INFINITY;
  for (int count = 1, misses = 0;; count++) {
    SCOPED(round_free) Round round = {0};
    const Status failure = solve_quietly(context, problem, comm, *whole, &round);
    if (failure && count > 1) log_note(log, "this failed in round %d of <adapt>:", count);
    TRY(failure);
    json_array_append_new(*rounds,
                          json_pack("{s:I, s:o, s:O}", "unknowns", (json_int_t)round.unknowns, "estimate",
                                    document_number(round.estimate), "results", round.results));
    log_note(log, "round %d: %lld unknowns, estimated error %.3g", count, (long long)round.unknowns,
             round.estimate);

    round.misses = misses += round.unknowns < 2 * before;
    round.before = before, before = round.unknowns;
    round.estimate_before = estimate_before, estimate_before = round.estimate;
    SCRATCH char *reason = NULL;
    const bool is_blind = round.blind_share > MOST_BLIND;
    const bool is_met = !comm_any(comm, round.estimate > adapt->tolerance ||
                                            (is_blind && problem->mesh.kind != MESH_EXTRUDE));
    TRY(comm_agree(comm, *whole && !is_met ? refine(problem, &round, count, log, whole, &reason) : OK));
    if (reason && round.estimate > adapt->tolerance)
      log_failure(log, fail_at(adapt->place,
                               "<adapt> stopped at an estimated error of %.3g, above the tolerance %g: %s",
                               round.estimate, adapt->tolerance, reason));
    if (is_met || comm_any(comm, reason)) {
      if (is_blind)
        log_failure(log,
                    fail_at(adapt->place,
                            "%.0f%% of the mesh is one cell thick between fixed values, and the estimate of "
                            "<adapt> misses the error across that; give it two cells or more",
                            100 * round.blind_share));
      if (round.leaves_out)
        log_note(log,
                 "a point source has infinite energy, so the estimate leaves out what is within %g of the "
                 "mesh's diagonal from one",
                 SOURCE_REACH);
      if (*whole && count > 1) warn_of_flaws(*whole, log);
      return OK;
    }
    TRY(comm_agree(comm, *whole ? meshing_prepare(problem, comm, *whole) : OK));
  }
}
