#include "words.h"

size_t count_words(const char *text, size_t length)
{
	size_t words = 0;
	char last = ' ';

	for (size_t i = 0; i < length; i++) {
		words += last == ' ' && text[i] != ' ';
		last = text[i];
	}
	return words;
}
