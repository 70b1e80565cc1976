#include "mesh/import/formats.h"

#include "common/memory.h"
#include "mesh/import/msh_format.h"
#include "mesh/import/script.h"

#include <string.h>

Format format_of(const char *path) {
  static const struct {
    const char *extension;
    Format format;
  } EXTENSIONS[] = {{".step", FORMAT_STEP},  {".stp", FORMAT_STEP},    {".iges", FORMAT_IGES},
                    {".igs", FORMAT_IGES},   {".brep", FORMAT_BREP},   {".med", FORMAT_MED},
                    {".unv", FORMAT_UNV},    {".bdf", FORMAT_NASTRAN}, {".nas", FORMAT_NASTRAN},
                    {".mesh", FORMAT_MEDIT}, {".vtk", FORMAT_VTK}};
  const char *dot = strrchr(path, '.');
  for (int e = 0; dot && e < COUNT_OF(EXTENSIONS); e++)
    if (strcasecmp(dot, EXTENSIONS[e].extension) == 0) return EXTENSIONS[e].format;
  return script_has_extension(path) ? FORMAT_SCRIPT : msh_has_extension(path) ? FORMAT_MSH : FORMAT_UNKNOWN;
}

Status format_check_start(Bytes file, const char *path) {
  const Place place = {path, 0};
  if (file.size == 0) return fail_at(place, "the file is empty; save it again");
  if (bytes_start_with(file, "version https://git-lfs"))
    return fail_at(place, "it is only a Git LFS pointer to the file; run `git lfs pull`");
  if (bytes_start_with(file, "\xFF\xFE") || bytes_start_with(file, "\xFE\xFF"))
    return fail_at(place, "it is in UTF-16; save it as ASCII or UTF-8");
  return OK;
}
