#include "common/text.h"

#include "common/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

void text_add_list(Text *text, const char *format, va_list arguments) {
  SCRATCH char *piece = NULL;
  const int length = vasprintf(&piece, format, arguments);
  if (length < 0) piece = NULL;
  const size_t added = length < 0 ? 0 : (size_t)length;
  if (text->length + added >= text->capacity) {
    text->capacity = 2 * (text->length + added) + 1;
    text->data = reallocate(text->data, text->capacity, 1);
  }
  memcpy(text->data + text->length, piece ? piece : "", added + 1);
  text->length += added;
}

void text_add(Text *text, const char *format, ...) { TEXT_ADD_ARGUMENTS(text, format); }

void text_free(Text *text) {
  free(text->data);
  *text = (Text){0};
}

char *text_format(const char *format, ...) {
  Text text = {0};
  TEXT_ADD_ARGUMENTS(&text, format);
  return text.data;
}

/* Levenshtein's distance, blind to letter case. */
static size_t edit_distance(const char *a, const char *b) {
  const size_t length = strlen(b);
  SCRATCH size_t *row = NEW(size_t, length + 1);
  for (size_t j = 0; j <= length; j++) row[j] = j;
  for (; *a; a++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= length; j++) {
      const size_t replaced = diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
      diagonal = row[j];
      row[j] = SMALLER(replaced, SMALLER(row[j], row[j - 1]) + 1);
    }
  }
  return row[length];
}

const char *text_nearest(const char *wrong, const char *const *names, int count) {
  enum { LONGEST_NAME = 200 };
  const size_t length = strlen(wrong);
  const char *nearest = NULL;
  size_t best = length / 2 + 1;
  for (int i = 0; i < count && length <= LONGEST_NAME; i++) {
    const size_t distance = edit_distance(names[i], wrong);
    if (distance >= best) continue;
    best = distance;
    nearest = names[i];
  }
  return nearest;
}

void text_add_names(Text *text, const char *const *names, int count) {
  enum { MOST_SHOWN = 30 };
  text_add(text, "%s", count ? names[0] : "none");
  for (int i = 1; i < SMALLER(count, MOST_SHOWN); i++) text_add(text, ", %s", names[i]);
  if (count > MOST_SHOWN) text_add(text, " and %d more", count - MOST_SHOWN);
}
