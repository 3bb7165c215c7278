/* How long does one load take, as the data outgrow each cache? */
#include "chase.h"

#define K(n) ((size_t)(n) << 10)
#define M(n) ((size_t)(n) << 20)

PMBENCH_SIZES(latency, b, K(4), K(6), K(8), K(12), K(16), K(24), K(32), K(48), K(64), K(96), K(128),
	      K(192), K(256), K(384), K(512), K(768), M(1), K(1536), M(2), M(3), M(4), M(6), M(8),
	      M(12), M(16), M(24), M(32), M(64), M(128), M(256))
{
	size_t count = pmbench_size(b) / LINE;
	char *memory = pmbench_buffer(b, pmbench_size(b));

	measure_chase(b, random_ring(memory, count, LINE), count);
}
