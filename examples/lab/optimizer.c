/* Three benchmarks of the same loop. Which of them measures it? The first two are meant to fail. */
#include <pmbench.h>

#define SIZES 16, 256, 4096, 65536

static uint64_t add_up(uint64_t step, size_t n)
{
	uint64_t total = 0;

	for (size_t i = 0; i < n; i++)
		total += step;
	return total;
}

/* Nothing uses the result, so the compiler deletes the loop. */
PMBENCH_SIZES(unused, b, SIZES)
{
	size_t n = pmbench_size(b);

	PMBENCH_LOOP(b) {
		add_up(7, n);
	}
}

/* The result is kept and the inputs are hidden, but the compiler knows that it is step * n. */
PMBENCH_SIZES(closed_form, b, SIZES)
{
	size_t n = pmbench_size(b);
	uint64_t step = 7;

	pmbench_items(b, n);
	PMBENCH_LOOP(b) {
		pmbench_opaque(step);
		pmbench_keep(add_up(step, n));
	}
}

/* The compiler forgets the total after each addition, so it has to do them all. */
PMBENCH_SIZES(honest, b, SIZES)
{
	size_t n = pmbench_size(b);
	uint64_t step = 7;

	pmbench_items(b, n);
	PMBENCH_LOOP(b) {
		uint64_t total = 0;

		for (size_t i = 0; i < n; i++) {
			total += step;
			pmbench_opaque(total);
		}
	}
}
