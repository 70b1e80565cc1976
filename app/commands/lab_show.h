/* Shows the lab's documents as text, on a page and in a CSV file. */
#pragma once

#include "app/commands/findings.h"
#include "lab/experiment.h"

/* `runs` has a document for each size, smallest first. Without a folder, no files are written. */
Status lab_show(const Invocation *call, const Experiment *experiment, const json_t *runs,
                const ResultFolder *folder);
