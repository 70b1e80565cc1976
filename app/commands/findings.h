/* The two files in which a command that solves many times keeps what it found: NAME.csv and NAME.html. */
#pragma once

#include "app/commands/commands.h"
#include "app/output/output.h"
#include "app/page/page.h"

/* Claims the result folder, and finds out now whether the files may be written. With --no-files the folder
 * stays null. Collective. */
Status findings_open(const Invocation *call, const Problem *problem, ResultFolder **folder);

/* Not collective. */
Status findings_write(const Invocation *call, const ResultFolder *folder, const TextTable *table,
                      const Page *page);
