/* cmocka, and assertions for numbers and for a Status. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* ours makes a Status */

#include "common/memory.h"

void check_ok(Status status, const char *file, int line);
void check_fails(Status status, const char *part, const char *file, int line);
void check_near(double actual, double expected, double tolerance, const char *file, int line);

#define assert_ok(status) check_ok(status, __FILE__, __LINE__)
#define assert_fails_with(status, part) check_fails(status, part, __FILE__, __LINE__)
#define assert_near(actual, expected, tolerance) check_near(actual, expected, tolerance, __FILE__, __LINE__)

#define TEST(name) static void name(__attribute__((unused)) void **fixture)

/* The next number in [0, 1) of a sequence that is the same on every machine. */
double random_next(uint64_t *seed);
