/* Bodies that make the exact engine leave in the middle of a batch. */
#include <pmbench.h>
#include <signal.h>

static void ignore(int number)
{
	(void)number;
}

/* The size is the pass on which the signal comes. */
PMBENCH_SIZES(signal_on_pass, b, 1, 2, 3, 7, 40)
{
	uint64_t passes = 0;

	signal(SIGUSR1, ignore);
	PMBENCH_LOOP(b) {
		if (++passes == pmbench_size(b))
			raise(SIGUSR1);
	}
	pmbench_checksum(b, passes, pmbench_iterations(b));
}

__attribute__((noinline)) static void store_nowhere(volatile int *nowhere)
{
	*nowhere = 1;
}

PMBENCH(crash, b)
{
	volatile int *nowhere = NULL;

	pmbench_opaque(nowhere);
	PMBENCH_LOOP(b) {
		store_nowhere(nowhere);
	}
}
