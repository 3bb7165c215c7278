#ifndef WORDS_H
#define WORDS_H

#include <stddef.h>

/* How many runs of characters other than spaces the text holds. */
size_t count_words(const char *text, size_t length);

#endif
