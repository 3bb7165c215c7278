/* A sweep, and text that looks like markup. PASSES sets how much work it does. */

#ifndef PASSES
#define PASSES 1
#endif

#include <pmbench.h>

PMBENCH_SIZES(sum, b, 64, 4096, 262144)
{
	size_t n = pmbench_size(b);
	const int *values = pmbench_buffer(b, n * sizeof(*values));

	pmbench_items(b, n);
	pmbench_bytes(b, n * sizeof(*values));
	PMBENCH_LOOP(b) {
		int total = 0;

		for (int pass = 0; pass < PASSES; pass++) {
			for (size_t i = 0; i < n; i++) {
				total += values[i]; /* <b> */
				pmbench_opaque(total);
			}
		}
	}
}

PMBENCH(skipped, b)
{
	pmbench_skip(b, "</p><script>alert(1)</script>");
}
