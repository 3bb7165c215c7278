/* Benchmarks linked into a program, which takes the pmbench command's options. */
#include <pmbench.h>

#include "words.h"

PMBENCH_SIZES(words, b, 1024, 65536)
{
	size_t length = pmbench_size(b), words = 0;
	char *text = pmbench_buffer(b, length);

	for (size_t i = 0; i < length; i++)
		text[i] = "abc "[i % 4];
	pmbench_bytes(b, length);
	pmbench_limit(b, "instructions", 40.0 * (double)length);

	PMBENCH_LOOP(b) {
		words = count_words(text, length);
		pmbench_keep(words);
	}
	pmbench_checksum(b, words, (length + 3) / 4);
}

int main(int argc, char **argv)
{
	return pmbench_main(argc, argv);
}
