#include "app/input/csv.h"

#include "app/input/encoding.h"
#include "app/input/limits.h"
#include "common/memory.h"
#include "common/text.h"

#include <ctype.h>
#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

#define DIGITS "0123456789"

/* What the cells of one line hold. Empty ones do not count. */
typedef struct {
  int cells, numbers;
  int words;        /* cells that are clearly text, and no mistyped or missing number */
  int figures;      /* cells that are numbers or look like one, as (4), 4- and 4kg do */
  bool starts_well; /* the first cell is a number */
  const char *flaw; /* the first cell that is not a number */
  double values[3];
  bool point, comma; /* the decimal marks in its numbers */
  bool plain_comma;  /* a comma that must be decimal, since it cannot be grouping thousands */
} Line;

/* ---- Lines and cells ---- */

/* Whether the text starts with what a spreadsheet leaves in a cell that it could not compute. Its # must not
 * be taken for the start of a comment. */
static bool is_spreadsheet_error(const char *text) {
  static const char *const ERRORS[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",  "#NAME?",
                                       "#NUM!", "#NULL!",  "#NV",     "#WERT!", "#ZAHL!"};
  for (int i = 0; i < COUNT_OF(ERRORS); i++)
    if (strncmp(text, ERRORS[i], strlen(ERRORS[i])) == 0 && !isalpha((unsigned char)text[strlen(ERRORS[i])]))
      return true;
  return false;
}

static void cut_comment(char *line) {
  char *slashes = strstr(line, "//");
  if (slashes) *slashes = '\0';
  char *mark = line + strcspn(line, "#\x1a"); /* old programs end a file with Ctrl-Z */
  if (!is_spreadsheet_error(mark)) *mark = '\0';
  if (*g_strstrip(line) == '%') *line = '\0';
}

/* Finds the separator from one line. The caller passes the last row of data, since that cannot be a title.
 * Blanks beside a comma are only padding. */
static char find_separator(const char *line) {
  bool quoted = false, tab = false, space = false;
  for (const char *c = line; *c; c++) {
    quoted ^= *c == '"';
    if (quoted) continue;
    if (*c == ';') return ';';
    const size_t blanks = strspn(c, " \t");
    if (blanks == 0) continue;
    const bool separates = c > line && c[-1] != ',' && c[blanks] != ',';
    tab |= separates && memchr(c, '\t', blanks);
    space |= separates;
    c += blanks - 1;
  }
  return tab ? '\t' : space ? ' ' : ',';
}

/* Cuts the next cell off `*rest`, without its quotes. */
static char *next_cell(char **rest, char separator) {
  char *cell = *rest, *from = cell, *to = cell;
  for (bool quoted = false; *from; from++) {
    if (!quoted && (*from == separator || (separator == ' ' && *from == '\t'))) break;
    quoted ^= *from == '"';
    if (*from != '"') *to++ = *from;
  }
  *rest = *from ? from + 1 : NULL;
  *to = '\0';
  return g_strstrip(cell);
}

static bool read_cell(char *cell, Line *line, double *value) {
  const bool negative = *cell == '-';
  char *digits = cell + (negative || *cell == '+'), *comma = strchr(digits, ',');
  if (comma) *comma = '.';
  const size_t length = number_scan(digits, value);
  if (comma) *comma = ',';
  if (length == 0 || digits[length] || !isfinite(*value)) return false;
  if (negative) *value = -*value;
  line->point |= strchr(digits, '.') != NULL;
  line->comma |= comma != NULL;
  line->plain_comma |= comma && (*digits == '0' || comma == digits || comma - digits > 3 ||
                                 strspn(comma + 1, DIGITS) != 3 || comma[4]);
  return true;
}

static bool is_word(const char *cell) {
  static const char *const GAPS[] = {"nan", "inf", "-inf", "na", "n/a", "null", "-", "?"};
  for (int i = 0; i < COUNT_OF(GAPS); i++)
    if (strcasecmp(cell, GAPS[i]) == 0) return false;
  if (is_spreadsheet_error(cell)) return false;
  const size_t before_digits = strcspn(cell, DIGITS);
  return !cell[before_digits] || before_digits >= 3;
}

static Line read_line(char *text, char separator) {
  Line line = {0};
  while (text) {
    char *cell = next_cell(&text, separator);
    double value = 0;
    if (!*cell) continue;
    const bool number = read_cell(cell, &line, &value);
    if (line.cells == 0) line.starts_well = number;
    if (line.cells < COUNT_OF(line.values)) line.values[line.cells] = value;
    if (!number && !line.flaw) line.flaw = cell;
    line.cells++;
    line.numbers += number;
    line.figures += strpbrk(cell, DIGITS) && !isalpha((unsigned char)*cell) && !is_word(cell);
    line.words += !number && is_word(cell);
  }
  return line;
}

/* ---- Rows ---- */

/* Whether a line above the data is a title or a header, which is skipped. A first row of data that is
 * damaged, or has other separators than the rest, must not be skipped in silence, so lines that look mostly
 * numeric do not count. */
static bool is_heading(const Line *line) {
  const char *flaw = line->flaw;
  if (line->cells > 1 && line->figures == line->cells) return false;
  if (line->cells == 1 && flaw && strpbrk(flaw, DIGITS) && strpbrk(flaw, ",; \t"))
    return flaw[strspn(flaw, DIGITS "+-.eE,; \t")] != '\0';
  if (flaw && line->numbers > 0 && line->numbers == line->cells - 1 && strpbrk(flaw, DIGITS)) return false;
  return line->numbers == 0 || line->words > (line->starts_well ? 1 : 0);
}

static Status add_row(Csv *csv, const Line *line, Place place) {
  if (line->flaw)
    return fail_at(place,
                   "\"%.40s\" is not a finite number; correct it (no units, no thousands separators), or "
                   "start a remark with #",
                   line->flaw);
  if (csv->count > 0 && line->cells != csv->columns)
    return fail_at(place,
                   "this row has %d number%s and those above have %d; fill every cell, and if commas are "
                   "decimal, separate the columns with semicolons",
                   line->cells, line->cells == 1 ? "" : "s", csv->columns);
  if (line->cells < 2 || line->cells > 3)
    return fail_at(place,
                   "this row has %d number%s, and a table has 2 or 3 columns; if commas are decimal, "
                   "separate the columns with semicolons",
                   line->cells, line->cells == 1 ? "" : "s");
  if (csv->count == MAX_TABLE_ROWS)
    return fail_at(place, "the limit is %d rows; thin the table out", MAX_TABLE_ROWS);
  csv->columns = line->cells;
  *APPEND(csv->rows, csv->count) = (CsvRow){place.line, {line->values[0], line->values[1], line->values[2]}};
  return OK;
}

/* `text` holds `count` lines, each ended by a zero byte. */
static Status read_rows(const char *path, char *text, int count, char separator, Csv *csv) {
  int point_line = 0, comma_line = 0;
  bool commas_are_decimal = separator == ';';
  for (Place place = {path, 1}; place.line <= count; place.line++) {
    char *own = text;
    text += strlen(text) + 1;
    cut_comment(own);
    const Line line = read_line(own, separator);
    if (line.cells == 0 || (csv->count == 0 && is_heading(&line))) continue;
    TRY(add_row(csv, &line, place));
    if (line.point) point_line = place.line;
    if (line.comma) comma_line = place.line;
    commas_are_decimal |= line.plain_comma;
    if (point_line && comma_line)
      return fail_at(place,
                     "numbers hold both a point (line %d) and a comma (line %d), which is ambiguous; use one "
                     "decimal mark and no thousands separators",
                     point_line, comma_line);
  }
  if (comma_line && !commas_are_decimal)
    return fail_at((Place){path, comma_line},
                   "a comma before three digits is ambiguous: it may be decimal or group thousands; write "
                   "decimal points and no thousands separators");
  if (csv->count > 0) return OK;
  return fail_at((Place){path, 0}, "it has no rows of numbers; a table has 2 or 3 columns, separated by "
                                   "commas, semicolons, tabs or spaces");
}

static bool starts_with_number(const char *line) {
  return strchr(DIGITS, line[strspn(line, " \t\",;+-.")] ?: ' ');
}

Status csv_parse(const char *path, char *text, Csv *csv) {
  text_plain_symbols(text);
  /* A vertical tab and a form feed are both white space around a cell, but GLib strips only the second. */
  for (char *tab = text; (tab = strchr(tab, '\v'));) *tab = '\f';
  int count = 0;
  const char *last = "";
  for (char *rest = text, *line; (line = strsep(&rest, "\n")); count++)
    if (starts_with_number(line)) last = line;
  SCRATCH char *sample = text_format("%s", last);
  cut_comment(sample);
  return read_rows(path, text, count, find_separator(sample), csv);
}

void csv_free(Csv *csv) { free(TAKE(csv->rows)); }
