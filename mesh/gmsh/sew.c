/* Solids from loose faces, which is all that most IGES files hold. */
#include "common/vec3.h"
#include "mesh/gmsh/cad.h"

#include <string.h>

/* A curve that a face lists twice is its seam, and one of no length is its pole. Neither needs a neighbour.
 */
static Tags open_sides(int face, double extent) {
  SCRATCH int *pairs = NULL;
  size_t length = 0;
  GMSH(gmshModelGetBoundary, (int[]){2, face}, 2, &pairs, &length, false, false, false);
  Tags sides = {0};
  for (size_t i = 1; i < length; i += 2) {
    int uses = 0;
    for (size_t k = 1; k < length; k += 2) uses += abs(pairs[k]) == abs(pairs[i]);
    if (uses == 1 && entity_mass(1, abs(pairs[i])).amount > 1e-7 * extent)
      *APPEND(sides.list, sides.count) = abs(pairs[i]);
  }
  return sides;
}

/* How many faces from the first on meet edge to edge all round; all of them if none do. Files list the faces
 * of one body together, and sewing two touching bodies at once would mix them up. */
static size_t closed_run(Tags faces, double extent) {
  SCRATCH Mass *open = NULL;
  size_t open_count = 0;
  for (size_t f = 0; f < faces.count; f++) {
    SCOPED(tags_free) Tags sides = open_sides(faces.list[f], extent);
    for (size_t s = 0; s < sides.count; s++) {
      const Mass side = entity_mass(1, sides.list[s]);
      size_t twin = 0;
      for (; twin < open_count; twin++) {
        const double apart = distance_between(side.centre, open[twin].centre);
        if (apart + fabs(side.amount - open[twin].amount) < 1e-3 * side.amount) break;
      }
      if (twin < open_count) {
        open[twin] = open[--open_count];
      } else {
        open = reallocate(open, open_count + 1, sizeof *open);
        open[open_count++] = side;
      }
    }
    if (open_count == 0) return f + 1;
  }
  return faces.count;
}

/* Moves the faces that hang together with the first to the front, and returns how many they are. */
static size_t gather_shell(Tags faces, double extent, bool *is_closed) {
  size_t count = 1;
  *is_closed = true;
  for (size_t f = 0; f < count; f++) {
    SCOPED(tags_free) Tags sides = open_sides(faces.list[f], extent);
    for (size_t s = 0; s < sides.count; s++) {
      SCOPED(tags_free) Tags owners = entity_owners(1, sides.list[s]);
      int uses = 0;
      for (size_t k = 0; k < faces.count; k++)
        for (size_t o = 0, face = faces.list[k]; o < owners.count; o++) {
          if (owners.list[o] != (int)face) continue;
          uses++;
          if (k >= count) faces.list[k] = faces.list[count], faces.list[count++] = (int)face;
        }
      *is_closed &= uses == 2;
    }
  }
  return count;
}

static Tags sewn_copies(Tags faces, double tolerance) {
  SCRATCH int *given = tags_as_pairs(2, faces), *made = NULL;
  size_t length = 0;
  GMSH(gmshModelOccHealShapes, &made, &length, given, 2 * faces.count, tolerance, false, false, false, true,
       false);
  session_synchronize();
  Tags sewn = {0};
  for (size_t i = 0; i < length; i += 2)
    if (made[i] == 2) *APPEND(sewn.list, sewn.count) = made[i + 1];
  return sewn;
}

/* Returns how many faces are in open shells. The closed ones are filled if `fill` is set. */
static size_t find_shells(Tags faces, double extent, bool fill) {
  size_t open_count = 0;
  while (faces.count > 0) {
    bool is_closed = false;
    const size_t count = gather_shell(faces, extent, &is_closed);
    if (!is_closed) open_count += count;
    if (is_closed && fill) {
      int failed = 0, shell = gmshModelOccAddSurfaceLoop(faces.list, count, -1, false, &failed);
      session_check(failed, "gmshModelOccAddSurfaceLoop");
      GMSH(gmshModelOccAddVolume, &shell, 1, -1);
    }
    faces = (Tags){faces.count - count, faces.list + count};
  }
  return open_count;
}

/* Each body is sewn with the least tolerance that closes it, from 1e-6 to 1e-3 of the extent. */
size_t sew_faces(Tags faces, double extent) {
  size_t open_count = 0;
  while (faces.count > 0) {
    const Tags body = {closed_run(faces, extent), faces.list};
    SCOPED(tags_free) Tags sewn = {body.count, COPY(int, body.list, body.count)};
    for (int exponent = -6; exponent <= -3 && find_shells(sewn, extent, false) > 0; exponent++) {
      tags_free(&sewn);
      sewn = sewn_copies(body, extent * pow(10, exponent));
    }
    open_count += find_shells(sewn, extent, true);
    faces = (Tags){faces.count - body.count, faces.list + body.count};
  }
  session_synchronize();
  return open_count;
}
