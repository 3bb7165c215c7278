/*
 * Prints the source, and what the first stretches of 0 and of 100 instructions read. C or C++.
 * They are written as users write them: one ends its function, and one has code around it.
 */
#include <inttypes.h>
#include <pmbench.h>
#include <stdio.h>

static __attribute__((noinline)) void nothing(struct pmbench_meter *meter)
{
	pmbench_meter_start(meter);
	pmbench_meter_stop(meter);
}

static int report(struct pmbench_meter *meter, const char *event)
{
	uint64_t first = 0, second = 0;

	nothing(meter);
	if (pmbench_meter_read(meter, event, &first) != 0)
		return 1;
	pmbench_meter_start(meter);
	__asm__ volatile(".rept 100\nnop\n.endr");
	if (pmbench_meter_stop(meter) != 0 || pmbench_meter_read(meter, event, &second) != 0)
		return 1;
	printf("%s %" PRIu64 " %" PRIu64 "\n", pmbench_meter_source(meter, event), first, second);
	return 0;
}

int main(int argc, char **argv)
{
	struct pmbench_meter *meter;
	int failed = pmbench_meter_open(&meter, argv[argc - 1]) != 0 || report(meter, argv[1]);

	if (failed)
		printf("%s\n", pmbench_last_error());
	pmbench_meter_close(meter);
	return failed;
}
