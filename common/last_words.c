#include "common/last_words.h"

#include "common/memory.h"

#include <poll.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum { NOT_OWED = -1 };
static atomic_int owed_by_rank = NOT_OWED;

void last_words_in_json(bool wanted, int rank) { owed_by_rank = wanted ? rank : NOT_OWED; }

static void say(int descriptor, const char *text) { (void)!write(descriptor, text, strlen(text)); }

/* Without stdio or the allocator, either of which may be what failed. Bytes beyond ASCII need not be UTF-8,
 * so the document does without them. */
static void say_document(int exit_status, const char *message) {
  char text[4096], *end = stpcpy(text, "{\"version\": 1, \"error\": \"");
  for (const unsigned char *c = (const unsigned char *)message; *c && end < text + sizeof text - 32; c++) {
    if (*c == '"' || *c == '\\') *end++ = '\\';
    *end++ = *c < ' ' ? ' ' : *c > '~' ? '?' : *c;
  }
  end = stpcpy(end, "\", \"status\": ");
  for (int unit = 100; unit > 0; unit /= 10)
    if (exit_status >= unit) *end++ = '0' + exit_status / unit % 10;
  stpcpy(end, "}\n");
  say(STDOUT_FILENO, text);
}

void last_words(int exit_status, const char *message) {
  const int rank = atomic_exchange(&owed_by_rank, NOT_OWED);
  /* The launcher ends all ranks soon after the first. So if several fail, only the lowest gets to speak. */
  if (rank > 0) poll(NULL, 0, 2000 * SMALLER(rank, 10));
  say(STDERR_FILENO, message);
  say(STDERR_FILENO, "\n");
  if (rank != NOT_OWED) say_document(exit_status, message + strspn(message, "\n"));
}

_Noreturn void die(int exit_status, const char *message) {
  last_words(exit_status, message);
  _exit(exit_status);
}
