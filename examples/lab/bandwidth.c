/* How many bytes a second can one core read and write? libc picks the widest vectors for us. */
#include <string.h>

#include <pmbench.h>

#define SIZES                                                                                      \
	8 << 10, 16 << 10, 64 << 10, 256 << 10, 512 << 10, 2 << 20, 8 << 20, 32 << 20, 128 << 20

PMBENCH_SIZES(read, b, SIZES)
{
	size_t bytes = pmbench_size(b);
	char *data = pmbench_buffer(b, bytes);

	pmbench_bytes(b, bytes);
	PMBENCH_LOOP(b) {
		/* The buffer is all zeros, so the search reads every byte. */
		pmbench_keep(memchr(data, 1, bytes));
	}
}

PMBENCH_SIZES(write, b, SIZES)
{
	size_t bytes = pmbench_size(b);
	char *data = pmbench_buffer(b, bytes);

	pmbench_bytes(b, bytes);
	PMBENCH_LOOP(b) {
		pmbench_keep(memset(data, 1, bytes));
	}
}
