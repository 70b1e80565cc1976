#include "app/output/frames.h"

#include "common/memory.h"

static void frame_free(KeptFrame *frame, int equation_count) {
  for (int e = 0; e < equation_count; e++) free(frame->u[e]);
  free(TAKE(frame->u));
}

/* Drops the frames that are not at the present spacing. The run's length is not known beforehand, so the
 * spacing doubles whenever the store is full. */
static void thin_out(FrameStore *store) {
  int kept = 0;
  for (KeptFrame *frame = store->frames; frame < store->frames + store->count; frame++)
    if (frame->number % (1 << store->halvings) == 0)
      store->frames[kept++] = *frame;
    else
      frame_free(frame, store->equation_count);
  store->count = kept;
}

void frames_keep(FrameStore *store, const Snapshot *snapshot) {
  const Problem *problem = snapshot->problem;
  if (!problem_has_output(problem, OUTPUT_REPORT)) return;

  const int number = store->count > 0 ? store->frames[store->count - 1].number + 1 : 0;
  thin_out(store);
  if (store->count == MOST_FRAMES) store->halvings++, thin_out(store);

  store->equation_count = problem->equation_count;
  KeptFrame frame = {number, snapshot->time, NEW(double *, store->equation_count)};
  for (int e = 0, filmed = 0; e < store->equation_count; e++) {
    const State *state = &snapshot->system->unknowns[e].state;
    if (problem->equations[e].has_storage && filmed++ < MOST_FILMED)
      frame.u[e] = COPY(double, state->u, state->mesh->node_count);
  }
  store->frames[store->count++] = frame;
}

void frames_free(FrameStore *store) {
  while (store->count > 0) frame_free(&store->frames[--store->count], store->equation_count);
}
