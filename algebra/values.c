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

Status values_place(Values *values, Queue *queue, MemoryModel model, Intent intent) {
  const size_t bytes = values->count * sizeof(double);
  Array array = {.model = model};
  Status status = array_resize(&array, queue, array_quick_to_fill(bytes));
  if (!status && intent & INTENT_READ)
    status = values->version == 0 ? array_fill(&array, queue, WORK_UPLOAD, 0)
                                  : array_upload(&array, queue, values->array.host, bytes);
  if (status) {
    array_free(&array, queue);
    return status;
  }
  free(values->array.host);
  values->queue = queue, values->array = array;
  return OK;
}

Array *values_on_device(Values *values, Intent intent) {
  if (intent != INTENT_READ) values->version++, values->is_from_device = true;
  return &values->array;
}

Status values_fetch(Values *values, Intent intent) {
  if (!values->queue || array_is_on_host(&values->array, intent)) return OK;
  return array_acquire_for_host(&values->array, values->queue, intent);
}

double *values_on_host(Values *values, Intent intent) {
  const Failure *failure = values_fetch(values, intent);
  if (failure) die(failure->exit_status, failure->message);
  if (intent != INTENT_READ) values->version++, values->is_from_device = false;
  return values->array.host;
}
