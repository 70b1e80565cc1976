/* What libFuzzer calls with each input. */
#pragma once

#include "common/memory.h"
#include "common/text.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first zero byte, as a new string. */
static inline char *fuzz_text(const uint8_t *data, size_t size) {
  return text_format("%.*s", (int)size, size ? (const char *)data : "");
}
