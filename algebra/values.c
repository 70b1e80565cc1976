#include "algebra/values.h"

#include "common/last_words.h"
#include "common/memory.h"

Values *values_create(size_t count) {
  Values *values = NEW(Values, 1);
  *values = (Values){count, .array.host = NEW(double, count)};
  return values;
}

void values_destroy(Values **handle) {
  SCRATCH Values *values = TAKE(*handle);
  if (values && values->queue) array_free(&values->array, values->queue);
  if (values && !values->queue) free(values->array.host);
}

Status values_place(Values *values, Queue *queue, MemoryModel model) {
  free(values->array.host);
  values->queue = queue;
  values->array = (Array){.model = model};
  return array_resize(&values->array, queue, array_quick_to_fill(values->count * sizeof(double)));
}

Array *values_on_device(Values *values, Intent intent) {
  values->version += intent != INTENT_READ;
  return &values->array;
}

Status values_fetch(Values *values, Intent intent) {
  if (!values->queue || array_is_on_host(&values->array, intent)) return OK;
  return array_acquire_for_host(&values->array, values->queue, intent);
}

double *values_on_host(Values *values, Intent intent) {
  const Failure *failure = values_fetch(values, intent);
  if (failure) die(failure->exit_status, failure->message);
  values->version += intent != INTENT_READ;
  return values->array.host;
}
