/* JSON documents, as every command prints or saves them. */
#pragma once

#include "common/statistics.h"
#include "common/status.h"

#include <jansson.h>

/* A new value: null when the number is not finite. Use it in place of json_real and json_pack's "f". */
json_t *document_number(double number);

/* A new array of them. */
json_t *document_numbers(const double *numbers, int count);

/* A new value, even when the string is not valid UTF-8; null for a null pointer. Use it in place of
 * json_string and json_pack's "s". */
json_t *document_string(const char *string);

/* json_object_set_new, for a key that may not be valid UTF-8. */
void document_set(json_t *object, const char *key, json_t *value);

/* What lies at a path of keys such as "mesh.nodes"; null if nothing does. */
const json_t *document_find(const json_t *object, const char *path);

/* The same as a number, a string or a new list: NaN, "" or empty if there is none. */
double document_number_at(const json_t *object, const char *path);
const char *document_text_at(const json_t *object, const char *path);
Samples document_samples_at(const json_t *object, const char *path);

/* New objects: {median, low, high, samples}, and {share, low, high, tie} or null if there is no share. */
json_t *document_timing(Samples samples);
json_t *document_gain(Estimate gain);

/* A new array of arrays, in the order in which they first appear: the items that are alike at all of these
 * paths, which are separated by spaces. */
json_t *document_split(const json_t *items, const char *paths);

#define EACH_ITEM(item, array)                                                                  \
  for (size_t index_of_##item = 0; index_of_##item < json_array_size(array); index_of_##item++) \
    for (json_t * (item) = json_array_get(array, index_of_##item); item; (item) = NULL)

/* For SCOPED. */
void document_destroy(json_t **document);

/* On standard output. */
Status document_print(const json_t *document);
Status document_write(const json_t *document, const char *path);
