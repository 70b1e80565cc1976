#include "app/input/encoding.h"

#include "common/file.h"
#include "common/memory.h"

#include <ctype.h>
#include <glib.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unicode/ucsdet.h>

#define DIGITS "0123456789"

/* ---- Encodings ---- */

/* New UTF-8 text; null unless all of `bytes` is text in that encoding. */
static char *convert(const char *encoding, char *bytes, size_t size) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if ((intptr_t)converter == -1) return NULL;
  size_t room = 4 * size;
  SCRATCH char *text = NEW(char, room + 1);
  char *end = text;
  const bool valid = iconv(converter, &bytes, &size, &end, &room) != (size_t)-1;
  iconv_close(converter);
  const size_t length = (size_t)(end - text);
  return valid && strlen(text) == length ? reallocate(TAKE(text), length + 1, 1) : NULL;
}

/* ICU finds the encoding from a byte order mark, or else from the first 64 KiB. */
static char *convert_as_detected(char *bytes, size_t size) {
  UErrorCode error = U_ZERO_ERROR;
  UCharsetDetector *detector = ucsdet_open(&error);
  ucsdet_setText(detector, bytes, (int32_t)SMALLER(size, 1 << 16), &error);
  const UCharsetMatch *match = ucsdet_detect(detector, &error);
  char *text = match ? convert(ucsdet_getName(match, &error), bytes, size) : NULL;
  ucsdet_close(detector);
  return text;
}

/* A file that one release reads must give the same numbers in the next. This names the encoding of those that
 * the libraries would refuse or misread, and is null for any other. ICU takes many short tables in
 * Windows-1252 for UTF-16, and some in UTF-16 without a byte order mark for Latin-2. libxml2 refuses a
 * declaration that is missing, wrong or out of place. */
static const char *promised_encoding(const char *bytes, size_t size, char declared[32]) {
  /* The first character is ASCII, so the zero bytes around it show the width and the byte order. */
  if (size >= 4 && !bytes[0]) return bytes[1] ? "UTF-16BE" : "UTF-32BE";
  if (size >= 4 && !bytes[2] && !bytes[3]) return "UTF-32LE";
  if (size >= 4 && !bytes[1]) return "UTF-16LE";

  /* Editors convert a file to UTF-8 and leave its declaration as it was. */
  if (g_utf8_validate_len(bytes, size, NULL)) return "UTF-8";

  /* A file that declares Latin-1, or a form of Unicode that it is not in, is in practice Windows-1252. */
  const char *attribute = strcasestr(strcasestr(bytes, "<?xml") ?: "", "encoding");
  if (attribute && sscanf(attribute, "%*8c = %*1[\"']%31[-_A-Za-z0-9]", declared) == 1 &&
      strcasecmp(declared, "ISO-8859-1") != 0 && strncasecmp(declared, "UTF", 3) != 0)
    return declared;

  /* Windows-1252 has a character for every byte but zero and these five. */
  return strcspn(bytes, "\x81\x8d\x8f\x90\x9d") == size ? "WINDOWS-1252" : NULL;
}

static void plain_line_ends(char *text) {
  const char *from = text + (strncmp(text, "\ufeff", 3) == 0 ? 3 : 0);
  for (; *from; from++)
    if (from[0] != '\r' || from[1] != '\n') *text++ = *from == '\r' ? '\n' : *from;
  *text = '\0';
}

Status text_file_read(const char *path, size_t limit, char **text) {
  SCRATCH char *bytes = NULL;
  size_t size = 0;
  TRY(file_read(path, limit, &bytes, &size));
  char declared[32];
  const char *promised = promised_encoding(bytes, size, declared);
  *text = promised ? convert(promised, bytes, size) : convert_as_detected(bytes, size);
  if (!*text)
    return fail_at((Place){path, 0}, "it is not text in a known encoding; save it as plain text in UTF-8");
  plain_line_ends(*text);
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
