/* Text files as people save them, brought to one form. */
#pragma once

#include "common/status.h"

/* New UTF-8 text, with plain line ends and no byte order mark. docs/problem-file.md lists the encodings. */
Status text_file_read(const char *path, size_t limit, char **text);

/* In place: no-break and other special spaces become ' ', the Unicode minus '-', and invisible marks go. */
void text_plain_spacing(char *text);

/* The same, and dashes and typeset operators become their ASCII spellings. For formulas and numbers. */
void text_plain_symbols(char *text);

/* Reads an unsigned decimal number (.5, 5., 1E-3, 1d-3) and gives its length, or 0 if none starts here. */
size_t number_scan(const char *text, double *value);
