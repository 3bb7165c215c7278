/*
 * What does it cost to translate an address? Load one line from each of `size` pages: few enough
 * lines to stay in the caches, but more pages than the TLB remembers. Run it with --huge-pages too.
 */
#include <unistd.h>

#include "chase.h"

PMBENCH_SIZES(pages, b, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192)
{
	size_t count = pmbench_size(b);
	/* The extra line spreads the nodes over the sets of the cache. */
	size_t stride = (size_t)sysconf(_SC_PAGESIZE) + LINE;

	measure_chase(b, random_ring(pmbench_buffer(b, count * stride), count, stride), count);
}
