/* Is some memory further away than the rest? Keep --cpu the same, and try each --mem-node. */
#include "chase.h"

PMBENCH_SIZES(memory, b, 256 << 20)
{
	size_t count = pmbench_size(b) / LINE;

	measure_chase(b, random_ring(pmbench_buffer(b, count * LINE), count, LINE), count);
}
