#include "app/text/escape.h"

#include "common/memory.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

/* The bytes of the first character, or 0 when it is malformed or one of the two that XML forbids beyond
 * ASCII. */
static int character_size(const char *string) {
  const gunichar code = g_utf8_get_char_validated(string, -1);
  return g_unichar_validate(code) && code != 0xFFFE && code != 0xFFFF ? g_unichar_to_utf8(code, NULL) : 0;
}

/* What stands for an ASCII character, or null when it stands for itself. */
typedef const char *Substitute(char character);

static void escape(Text *text, const char *string, Substitute *substitute) {
  const char *plain = string;
  while (*string) {
    const int size = character_size(string);
    const char *other = size == 0                 ? REPLACEMENT_CHARACTER
                        : size == 1 && substitute ? substitute(*string)
                                                  : NULL;
    if (other) text_add(text, "%.*s%s", (int)(string - plain), plain, other);
    string += LARGER(size, 1);
    if (other) plain = string;
  }
  text_add(text, "%s", plain);
}

static const char *in_line(char character) { return character < ' ' || character == 0x7F ? " " : NULL; }

static const char *in_markup(char character) {
  switch (character) {
  case '&': return "&amp;";
  case '<': return "&lt;";
  case '>': return "&gt;";
  case '"': return "&quot;";
  case '\'': return "&#39;";
  case '\n':
  case '\t': return NULL;
  default: return in_line(character);
  }
}

static const char *in_csv(char character) { return character == '"' ? "\"\"" : in_line(character); }

void escape_utf8(Text *text, const char *string) { escape(text, string, NULL); }
void escape_markup(Text *text, const char *string) { escape(text, string, in_markup); }
void escape_line(Text *text, const char *string) { escape(text, string, in_line); }

static bool is_spreadsheet_formula(const char *string) {
  while (*string && (unsigned char)*string <= ' ') string++;
  char *after_number = NULL;
  strtod(string, &after_number);
  return *after_number && strchr("=+-@", *string) && string[1];
}

void escape_csv(Text *text, const char *string) {
  const char *quote = strpbrk(string, ",;\"") ? "\"" : "";
  text_add(text, "%s%s", quote, is_spreadsheet_formula(string) ? "'" : "");
  escape(text, string, in_csv);
  text_add(text, "%s", quote);
}

int utf8_length(const char *string) { return (int)g_utf8_strlen(string, (gssize)strlen(string)); }
