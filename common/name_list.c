#include "common/name_list.h"

#include "common/memory.h"

#include <glib.h>
#include <string.h>

void name_list_add(NameList *list, const char *format, ...) {
  Text name = {0};
  TEXT_ADD_ARGUMENTS(&name, format);
  *APPEND(list->names, list->count) = name.data;
}

void name_list_free(NameList *list) {
  for (int i = 0; i < list->count; i++) free(list->names[i]);
  free(list->names);
  *list = (NameList){0};
}

NameList name_list_split(const char *text, const char *separators) {
  NameList list = {0};
  SCRATCH char *copy = text_format("%s", text);
  for (char *rest = copy, *piece; (piece = strsep(&rest, separators));)
    if (*g_strstrip(piece)) name_list_add(&list, "%s", piece);
  return list;
}

int name_index(const char *name, const char *const *names, int count) {
  for (int i = 0; i < count; i++)
    if (names[i] && strcmp(names[i], name) == 0) return i;
  return -1;
}

Status fail_unknown(Place place, const char *wrong, const NameList *choices, const char *format, ...) {
  SCOPED(text_free) Text text = {0};
  TEXT_ADD_ARGUMENTS(&text, format);
  const char *const *names = (const char *const *)choices->names;
  const char *nearest = text_nearest(wrong, names, choices->count);
  if (nearest) text_add(&text, "; did you mean \"%s\"?", nearest);
  text_add(&text, nearest ? " The choices are: " : "; the choices are: ");
  text_add_names(&text, names, choices->count);
  return fail_at(place, "%s", text.data);
}
