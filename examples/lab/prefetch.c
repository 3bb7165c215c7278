/* Does the order matter? The same loads from the same lines, by the same instructions. */
#include "chase.h"

#define SIZES 16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20, 16 << 20, 64 << 20

PMBENCH_SIZES(random, b, SIZES)
{
	size_t count = pmbench_size(b) / LINE;

	measure_chase(b, random_ring(pmbench_buffer(b, count * LINE), count, LINE), count);
}

PMBENCH_SIZES(sequential, b, SIZES)
{
	size_t count = pmbench_size(b) / LINE;

	measure_chase(b, ordered_ring(pmbench_buffer(b, count * LINE), count, LINE), count);
}
