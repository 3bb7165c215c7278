/*
 * A first module. Build and run it with:
 *
 *	cc -O2 -g -shared -fPIC $(pkg-config --cflags pmbench) kernel.c -o kernel.so
 *	pmbench ./kernel.so
 */
#include <pmbench.h>
#include <stdlib.h>

static void fill(unsigned int *values, size_t count)
{
	unsigned int state = 1;

	for (size_t i = 0; i < count; i++)
		values[i] = state = state * 1664525 + 1013904223;
}

static unsigned int sum(const unsigned int *values, size_t count)
{
	unsigned int total = 0;

	for (size_t i = 0; i < count; i++)
		total += values[i];
	return total;
}

PMBENCH_SIZES(sum, b, 1024, 65536)
{
	size_t count = pmbench_size(b);
	unsigned int *values = pmbench_buffer(b, count * sizeof(*values));

	fill(values, count);
	pmbench_bytes(b, count * sizeof(*values));

	PMBENCH_LOOP(b) {
		pmbench_keep(sum(values, count));
	}
}

static int ascending(const void *left, const void *right)
{
	unsigned int a = *(const unsigned int *)left, b = *(const unsigned int *)right;

	return (a > b) - (a < b);
}

/* Sorting changes its input, so every iteration gets it afresh, unmeasured. */
PMBENCH_SIZES(sort, b, 1000)
{
	size_t count = pmbench_size(b);
	unsigned int *values = pmbench_buffer(b, count * sizeof(*values));

	pmbench_items(b, count);

	PMBENCH_LOOP_WITH(b, fill(values, count)) {
		qsort(values, count, sizeof(*values), ascending);
	}
}
