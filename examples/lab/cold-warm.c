/* Why is the first pass over some data slower than the later ones? */
#include <sys/mman.h>

#include <pmbench.h>

#define LINE 64
#define LINES 4096 /* 256 KiB: it fits in L2. */

/* Change one byte in every line, in an order that is hard to foresee. */
static void touch(char *data)
{
	size_t line = 0;

	for (size_t i = 0; i < LINES; i++) {
		data[line * LINE]++;
		line = (line * 1021 + 1) % LINES;
	}
	pmbench_keep(data);
}

/* pmbench measures this twice: warm, and with the data flushed from every cache. */
PMBENCH(touch, b)
{
	char *data = pmbench_buffer(b, LINES * LINE);

	PMBENCH_LOOP(b) {
		touch(data);
	}
}

/* The pages go back to the kernel before each pass, as if malloc had just got them from it. */
PMBENCH(touch_new_pages, b)
{
	char *data = pmbench_buffer(b, LINES * LINE);

	PMBENCH_LOOP_WITH(b, madvise(data, LINES * LINE, MADV_DONTNEED)) {
		touch(data);
	}
}
