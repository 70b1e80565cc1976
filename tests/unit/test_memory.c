/* Running out of memory ends the process with its own status, whoever asked for the memory. */
#include "tests/unit/unit.h"

#include <glib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *ask_allocate(size_t bytes) { return allocate(bytes, 1); }

TEST(an_impossible_request_ends_with_the_status_for_resources) {
  void *(*const requests[])(size_t) = {ask_allocate, g_malloc};
  for (int i = 0; i < COUNT_OF(requests); i++) {
    const pid_t child = fork();
    if (child == 0) {
      memory_take_charge();
      free(requests[i](SIZE_MAX / 4));
      _exit(0);
    }
    int ending = 0;
    assert_int_equal(waitpid(child, &ending, 0), child);
    assert_true(WIFEXITED(ending));
    assert_int_equal(WEXITSTATUS(ending), EXIT_RESOURCES);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_impossible_request_ends_with_the_status_for_resources)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
