/* The files in which a command that runs many times keeps what it found: NAME.csv and NAME.html, and for
 * timings NAME.json and each chart as NAME-1.svg and so on. NAME is the command's. */
#pragma once

#include "app/commands/commands.h"
#include "app/output/output.h"
#include "app/page/outlet.h"

/* Claims the result folder, and finds out now whether the files may be written. With --no-files the folder
 * stays null. Collective. */
Status findings_open(const Invocation *call, const Problem *problem, ResultFolder **folder);

/* The command's document is written too if the page keeps its charts. Not collective. */
Status findings_write(const Invocation *call, const ResultFolder *folder, const TextTable *table,
                      const Page *page);
