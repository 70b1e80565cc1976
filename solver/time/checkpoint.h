/* Saving and restoring a transient run. A checkpoint does not depend on the number of ranks;
 * docs/transient.md gives its format. */
#pragma once

#include "solver/time/progress.h"

/* Of everything that shapes the run, apart from its end and where it computes. It must not change between
 * releases: the tests resume a stored checkpoint. */
uint64_t checkpoint_identity(const Study *study);

Status checkpoint_save(Study *study, Progress *progress, uint64_t identity);

/* Having no checkpoint is no failure: `*found` tells. */
Status checkpoint_load(Study *study, Progress *progress, uint64_t identity, bool *found);
