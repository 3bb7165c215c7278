/* Each thread has a counter of its own. Can they still get in each other's way? */
#include <stdatomic.h>

#include <pmbench.h>

#define INCREMENTS 1000

static void count(struct pmbench *b, size_t distance)
{
	char *counters = pmbench_shared(b, pmbench_threads(b) * distance, NULL);
	atomic_long *mine = (atomic_long *)(counters + pmbench_thread(b) * distance);

	pmbench_items(b, INCREMENTS);
	PMBENCH_LOOP(b) {
		for (int i = 0; i < INCREMENTS; i++)
			atomic_fetch_add_explicit(mine, 1, memory_order_relaxed);
	}
}

PMBENCH_THREADS(one_line, b, 1, 2)
{
	count(b, sizeof(atomic_long));
}

/* Some processors have lines of 128 bytes, and others fetch theirs in pairs. */
PMBENCH_THREADS(own_lines, b, 2)
{
	count(b, 256);
}
