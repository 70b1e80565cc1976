#include "app/input/encoding.h"

#include "common/file.h"
#include "common/memory.h"

#include <ctype.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

/* ---- Encodings ---- */

/* Null unless all of `bytes` is valid in that encoding. */
static char *convert(const char *encoding, char *bytes, size_t size, size_t *length) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1) return NULL;
  size_t room = 4 * size;
  SCRATCH char *text = NEW(char, room + 1);
  char *end = text;
  const bool valid = iconv(converter, &bytes, &size, &end, &room) != (size_t)-1;
  iconv_close(converter);
  *length = (size_t)(end - text);
  return valid ? TAKE(text) : NULL;
}

/* Known by the byte order mark, or by the zero bytes around a first character that is ASCII. */
static const char *wide_encoding(const char *bytes, size_t size) {
  if (size < 4) return NULL;
  if (!bytes[0] && !bytes[1]) return "UTF-32BE";
  if (!bytes[2] && !bytes[3]) return "UTF-32LE";
  if (!bytes[0] || memcmp(bytes, "\xfe\xff", 2) == 0) return "UTF-16BE";
  return !bytes[1] || memcmp(bytes, "\xff\xfe", 2) == 0 ? "UTF-16LE" : NULL;
}

/* Valid UTF-8 is taken as such whatever is declared: editors convert a file and leave its declaration. Files
 * declared as Latin-1 are in practice Windows-1252. */
static char *decode(char *bytes, size_t size, size_t *length) {
  const char *wide = wide_encoding(bytes, size);
  char *text = convert(wide ? wide : "UTF-8", bytes, size, length);
  if (text || wide) return text;
  const char *declaration = strcasestr(bytes, "<?xml");
  const char *attribute = declaration ? strcasestr(declaration, "encoding") : NULL;
  char declared[32];
  if (attribute && sscanf(attribute, "%*8c = %*1[\"']%31[-_A-Za-z0-9]", declared) == 1 &&
      strcasecmp(declared, "ISO-8859-1") != 0 && strncasecmp(declared, "UTF", 3) != 0)
    return convert(declared, bytes, size, length);
  return convert("WINDOWS-1252", bytes, size, length);
}

static void plain_line_ends(char *text) {
  const char *from = text + (strncmp(text, "\ufeff", 3) == 0 ? 3 : 0);
  for (; *from; from++)
    if (from[0] != '\r' || from[1] != '\n') *text++ = *from == '\r' ? '\n' : *from;
  *text = '\0';
}

Status text_file_read(const char *path, size_t limit, char **text) {
  SCRATCH char *bytes = NULL;
  size_t size = 0, length = 0;
  TRY(file_read(path, limit, &bytes, &size));
  SCRATCH char *decoded = decode(bytes, size, &length);
  if (!decoded || strlen(decoded) != length)
    return fail_at((Place){path, 0}, "it is not text in a known encoding; save it as plain text in UTF-8");
  plain_line_ends(decoded);
  *text = reallocate(TAKE(decoded), length + 1, 1);
  return OK;
}

/* ---- Pasted characters ---- */

typedef struct {
  const char *pasted, *plain; /* `plain` is never the longer */
} Replacement;

static const Replacement SPACING[] = {{"\u00a0", " "}, {"\u2002", " "}, {"\u2003", " "}, {"\u2007", " "},
                                      {"\u2009", " "}, {"\u202f", " "}, {"\u200b", ""},  {"\u2060", ""},
                                      {"\ufeff", ""},  {"\u2212", "-"}};
static const Replacement SYMBOLS[] = {
    {"\u2010", "-"},  {"\u2011", "-"},  {"\u2013", "-"},  {"\u00d7", "*"}, {"\u00b7", "*"}, {"\u22c5", "*"},
    {"\u2264", "<="}, {"\u2265", ">="}, {"\u2260", "!="}, {"\uff10", "0"}, {"\uff11", "1"}, {"\uff12", "2"},
    {"\uff13", "3"},  {"\uff14", "4"},  {"\uff15", "5"},  {"\uff16", "6"}, {"\uff17", "7"}, {"\uff18", "8"},
    {"\uff19", "9"},  {"\uff0e", "."},  {"\uff0d", "-"}};

static void replace(char *text, const Replacement *replacements, int count) {
  for (const char *from = text; *from;) {
    int i = isascii(*from) ? count : 0;
    while (i < count && strncmp(from, replacements[i].pasted, strlen(replacements[i].pasted)) != 0) i++;
    if (i == count) {
      *text++ = *from++;
      continue;
    }
    for (const char *plain = replacements[i].plain; *plain; plain++) *text++ = *plain;
    from += strlen(replacements[i].pasted);
  }
  *text = '\0';
}

void text_plain_spacing(char *text) { replace(text, SPACING, COUNT_OF(SPACING)); }

void text_plain_symbols(char *text) {
  text_plain_spacing(text);
  replace(text, SYMBOLS, COUNT_OF(SYMBOLS));
}

char *text_trim(char *text) {
  const char *start = text;
  while (isspace((unsigned char)*start)) start++;
  size_t length = strlen(start);
  while (length > 0 && isspace((unsigned char)start[length - 1])) length--;
  memmove(text, start, length);
  text[length] = '\0';
  return text;
}

size_t number_scan(const char *text, double *value) {
  const size_t whole = strspn(text, DIGITS);
  const size_t mantissa = text[whole] == '.' ? whole + 1 + strspn(text + whole + 1, DIGITS) : whole;
  if (whole == 0 && mantissa < 2) return 0;
  size_t length = mantissa;
  if (text[mantissa] && strchr("eEdD", text[mantissa])) {
    const size_t exponent = mantissa + 1 + (text[mantissa + 1] == '+' || text[mantissa + 1] == '-');
    if (isdigit((unsigned char)text[exponent])) length = exponent + strspn(text + exponent, DIGITS);
  }
  SCRATCH char *copy = COPY(char, text, length + 1);
  copy[mantissa] = 'e';
  copy[length] = '\0';
  *value = strtod(copy, NULL);
  return length;
}
