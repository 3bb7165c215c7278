/*
 * How much does a cache fetch at a time? Visit blocks in random order and load twice from each.
 * The first load misses L1. The second, `size` bytes away, is cheap only if it came with the first.
 */
#include "chase.h"

#define BLOCKS 1536 /* Too many for L1, and few enough for L2. */
#define BLOCK 384   /* No power of two, so that the blocks spread over the sets. */

PMBENCH_SIZES(stride, b, 8, 16, 32, 64, 128, 256)
{
	char *memory = pmbench_buffer(b, BLOCKS * BLOCK);
	void *start = random_ring(memory, BLOCKS, BLOCK);

	if (pmbench_size(b) < sizeof(void *) || pmbench_size(b) > 256) {
		pmbench_skip(b, "the distance must be from 8 to 256 bytes");
		return;
	}
	/* Put a second node between each block's first one and its successor. */
	for (size_t i = 0; i < BLOCKS; i++) {
		void **first = (void **)(memory + i * BLOCK);
		void **second = (void **)(memory + i * BLOCK + pmbench_size(b));

		*second = *first;
		*first = second;
	}
	measure_chase(b, start, 2 * BLOCKS);
}
