#include "tests/unit/cases.h"

#include "algebra/petsc_start.h"
#include "tests/unit/problem_text.h"
#include "tests/unit/unit.h"

int cases_start(void **fixture) {
  Cases *cases = *fixture = NEW(Cases, 1);
  setenv("PRISMFEM_POISON", "1", true);
  *cases = (Cases){.comm = comm_join(), .log.silent = true, .watch = stopwatch_start()};
  cases->call =
      (Invocation){&cases->options, &cases->comm, &cases->log, &cases->watch, .command_line = "test"};
  cases->context.call = &cases->call;
  return enter_temporary_folder(&cases->folder);
}

int cases_end(void **fixture) {
  SCRATCH Cases *cases = *fixture;
  chain_free(&cases->chain);
  problem_destroy(&cases->problem);
  context_close(&cases->context);
  log_free(&cases->log);
  petsc_end();
  comm_leave(&cases->comm);
  return leave_temporary_folder(&cases->folder);
}

Case *cases_open(Cases *cases, const char *body) {
  Case *opened = NULL;
  chain_free(&cases->chain);
  cases->chain = (Chain){0};
  assert_ok(read_body(body, &cases->problem));
  assert_ok(chain_plan(&cases->context, cases->problem, &cases->chain));
  assert_ok(chain_solve_up_to_last(&cases->chain, &opened));
  assert_ok(case_compile(opened));
  return opened;
}

void vector_randomize(Vector *x, double lowest, double highest, uint64_t *seed) {
  double *values = vector_write(x);
  for (int32_t row = 0; row < x->layout->row_count; row++)
    values[row] = lowest + (highest - lowest) * random_next(seed);
  vector_share(x);
}
