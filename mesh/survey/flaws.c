#include "mesh/survey/flaws.h"

#include "common/memory.h"
#include "mesh/survey/contents.h"
#include "mesh/survey/quality.h"

static void warn_of_contact(const Mesh *mesh, Log *log) {
  SCRATCH Part *parts = mesh_parts(mesh);
  const Part *worst = NULL;
  for (const Part *part = parts; part < parts + mesh->facts.part_count; part++)
    if (part->touches >= 0 && (!worst || part->overlaps > worst->overlaps)) worst = part;
  if (!worst) return;
  log_warning(
      log, "parts %d and %d of %s %s at (%g, %g, %g) but share no node, so %s", (int)(worst - parts) + 1,
      worst->touches + 1, mesh->name, worst->overlaps ? "overlap" : "touch", worst->contact[0],
      worst->contact[1], worst->contact[2],
      worst->overlaps
          ? "that volume counts twice and nothing passes between them; fuse the volumes with BooleanFragments"
          : "nothing passes between them; if it should, glue the volumes with Coherence or BooleanFragments");
}

/* Thin cells are what prisms are for, so only distortion earns a warning. */
void warn_of_flaws(const Mesh *mesh, Log *log) {
  const double least_ratio = 0.05;
  if (mesh->facts.part_count > 1) warn_of_contact(mesh, log);
  if (mesh->facts.jacobian_ratio >= least_ratio || mesh->facts.tapers) return;
  const WorstCell worst = mesh_quality(mesh).jacobian;
  if (worst.value < least_ratio)
    log_warning(
        log, "element %d at (%g, %g, %g) is badly distorted, with a Jacobian ratio of %.2g; mesh finer there",
        worst.tag, worst.centre[0], worst.centre[1], worst.centre[2], worst.value);
}
