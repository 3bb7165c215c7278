/* Why is a sorted array quicker to filter than the same values shuffled? */
#include "chase.h"

#define COUNT (1 << 18) /* Too many for a predictor to learn by heart. */

static uint64_t sum_large(const uint8_t *values)
{
	uint64_t total = 0;

	for (size_t i = 0; i < COUNT; i++) {
		if (values[i] >= 128) {
			total += values[i];
			pmbench_keep(total); /* Or the compiler would do away with the branch. */
		}
	}
	return total;
}

static uint64_t sum_large_without_branch(const uint8_t *values)
{
	uint64_t total = 0;

	for (size_t i = 0; i < COUNT; i++) {
		uint64_t large = values[i] >> 7;

		pmbench_opaque(large); /* Or it might put the branch back. */
		total += values[i] * large;
	}
	return total;
}

static void measure(struct pmbench *b, int shuffle, uint64_t (*sum)(const uint8_t *values))
{
	uint8_t *values = pmbench_buffer(b, COUNT);

	for (size_t i = 0; i < COUNT; i++) {
		size_t place = shuffle ? random_number() % (i + 1) : i;

		values[i] = values[place];
		values[place] = (uint8_t)(i * 256 / COUNT);
	}
	pmbench_items(b, COUNT);
	PMBENCH_LOOP(b) {
		pmbench_keep(sum(values));
	}
	pmbench_checksum(b, sum(values), sum_large_without_branch(values));
}

PMBENCH(sorted, b)
{
	measure(b, 0, sum_large);
}

PMBENCH(shuffled, b)
{
	measure(b, 1, sum_large);
}

PMBENCH(branchless, b)
{
	measure(b, 1, sum_large_without_branch);
}
