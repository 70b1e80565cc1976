/* Escapes a user's strings for HTML, XML, CSV and the terminal, so that they are shown and never interpreted.
 * Each function adds valid UTF-8: a byte that is no part of a character becomes U+FFFD. */
#pragma once

#include "common/text.h"

void escape_utf8(Text *text, const char *string);

/* For the content and attributes of HTML and XML. */
void escape_markup(Text *text, const char *string);

/* For one line of a terminal or a file: control characters become spaces. */
void escape_line(Text *text, const char *string);

/* One CSV field: quoted where needed, and with an apostrophe before what a spreadsheet would run. */
void escape_csv(Text *text, const char *string);

/* How many characters a valid string has. */
int utf8_length(const char *string);
