#include "app/run/checks.h"

#include "common/formula/evaluate.h"
#include "common/memory.h"
#include "common/text.h"

#include <math.h>

static double value_or(const Formula *formula, double time, const double *results, double absent) {
  return formula ? formula_value(formula, time, results) : absent;
}

Check check_evaluate(const Problem *problem, const double *results, const Expectation *expectation) {
  const double end = problem->time.end;
  Check check = {problem->results[expectation->result].name,
                 results[expectation->result],
                 expectation->minimum || expectation->maximum,
                 value_or(expectation->value, end, results, 0),
                 value_or(expectation->tolerance, end, results, 0),
                 value_or(expectation->minimum, end, results, -INFINITY),
                 value_or(expectation->maximum, end, results, INFINITY),
                 false};
  check.passed = check.is_range ? check.value >= check.minimum && check.value <= check.maximum
                                : fabs(check.value - check.expected) <= check.tolerance;
  return check;
}

char *check_describe(const Check *check) {
  if (!check->is_range) return text_format("%.10g +- %.3g", check->expected, check->tolerance);
  if (isinf(check->minimum)) return text_format("at most %.10g", check->maximum);
  if (isinf(check->maximum)) return text_format("at least %.10g", check->minimum);
  return text_format("%.10g to %.10g", check->minimum, check->maximum);
}

Status checks_verdict(const Problem *problem, const double *results) {
  SCOPED(text_free) Text lines = {0};
  for (int e = 0; e < problem->expectation_count; e++) {
    const Check check = check_evaluate(problem, results, &problem->expectations[e]);
    const Place place = problem->expectations[e].place;
    SCRATCH char *wanted = check_describe(&check);
    if (!check.passed)
      text_add(&lines, "%s%s:%d: check failed: \"%s\" is %.10g, but expected %s", lines.length ? "\n" : "",
               place.file, place.line, check.result, check.value, wanted);
  }
  return lines.length ? fail(EXIT_CHECK, "%s", lines.data) : OK;
}
