#include "assembly/afc/substeps.h"

enum { USUAL_SUBSTEPS = 20, MANY_SUBSTEPS = 100, MOST_SUBSTEPS = 10000 };

/* Fronts smear quickly beyond this Courant number, long before positivity is lost at 2. */
static const double COURANT = 0.6;

/* Three things each ask for a pace, in substeps per unit of time:
 *
 *   positivity   theta = 1/2 keeps row i positive if  dt <= 2 m_i / l_ii;
 *   the flow     the mean Courant number is at most COURANT. Rows count by the fluid that they pass, so that
 *                neither still regions nor a few tiny cells set the pace;
 *   growth       a negative reaction must not raise u by more than about half, or u would change sign. */
int substeps_needed(const LowOrder *low, const Matrix *stiffness, double length, const TimeSpec *run,
                    Log *log) {
  const Layout *layout = &low->dofs->layout;
  const double *mass = vector_read(&low->mass), *diagonal = vector_read(&low->diagonal);
  const double *throughput = vector_read(&low->throughput), *entries = matrix_read(stiffness);
  double positivity = 0, growth = 0, flow[2] = {0};
  for (int32_t row = 0; row < layout->free_count; row++) {
    if (!(mass[row] > 0)) continue;
    double gain = 0;
    EACH_ENTRY (k, stiffness->sparsity, row) gain -= entries[k];
    positivity = LARGER(positivity, diagonal[row] / (2 * mass[row]));
    if (gain > 1e-5 * fabs(diagonal[row])) growth = LARGER(growth, 2 * gain / mass[row]);
    flow[0] += throughput[row], flow[1] += throughput[row] * throughput[row] / mass[row];
  }
  comm_sum(layout->comm, flow, 2);

  /* Where positivity would take too many substeps, stiff rows lean towards Euler's scheme instead. For that,
   * a thousand substeps in the whole run are accurate enough. */
  double count = length * comm_largest(layout->comm, positivity);
  if (count > USUAL_SUBSTEPS) count = fmin(fmax(1000 * length / (run->end - run->start), 2), USUAL_SUBSTEPS);
  if (flow[0] > 0) count = fmax(count, length * (flow[1] / flow[0] / COURANT));
  if (count > MANY_SUBSTEPS)
    log_warning(log,
                "the flow crosses so many cells in a step that crank-nicolson takes over %d substeps for it; "
                "scheme=\"euler\" needs none, but smears fronts",
                MANY_SUBSTEPS);
  count = fmax(count, length * comm_largest(layout->comm, growth));
  return (int)ceil(fmin(fmax(count, 1), MOST_SUBSTEPS) - 1e-6);
}
