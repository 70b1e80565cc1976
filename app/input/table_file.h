/* Makes a table from a CSV file: a curve from two columns, a gridded surface from three. */
#pragma once

#include "common/table.h"

/* These fill all but the name and `stepped`. Free the table after a failure too. */
Status table_read(const char *path, Table *table);
Status table_parse(const char *path, const char *text, Table *table);
