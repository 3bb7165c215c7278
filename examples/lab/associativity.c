/*
 * Can a few lines overflow a cache that holds hundreds? A line's address picks one set of the
 * cache, which has room for only so many lines: its ways.
 */
#include <unistd.h>

#include "chase.h"

#define COUNTS 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 16, 17, 20, 24

/* Addresses this far apart share a set of L1. Any multiple does too, hence the generous guess. */
static size_t way_bytes(void)
{
	long size = sysconf(_SC_LEVEL1_DCACHE_SIZE), ways = sysconf(_SC_LEVEL1_DCACHE_ASSOC);

	return size > 0 && ways > 0 ? (size_t)(size / ways) : 16384;
}

static void chase_lines(struct pmbench *b, size_t stride)
{
	size_t count = pmbench_size(b);

	measure_chase(b, random_ring(pmbench_buffer(b, count * stride), count, stride), count);
}

PMBENCH_SIZES(one_set, b, COUNTS)
{
	chase_lines(b, way_bytes());
}

/* One line of padding moves each node on to the next set. */
PMBENCH_SIZES(padded, b, COUNTS)
{
	chase_lines(b, way_bytes() + LINE);
}
