/* Prints what a meter counts for one stretch, twice. Only the first time binds its calls. */
#include <inttypes.h>
#include <pmbench.h>
#include <stdio.h>
#include <stdlib.h>

static void print(struct pmbench_meter *meter, const char *event)
{
	uint64_t count;

	if (pmbench_meter_read(meter, event, &count))
		exit(1);
	printf("%" PRIu64 " ", count);
}

int main(int argc, char **argv)
{
	struct pmbench_meter *meter;

	if (pmbench_meter_open(&meter, "instructions,branches,allocations"))
		return 1;
	for (int pass = 0; pass < 2; pass++) {
		long number;

		pmbench_meter_start(meter);
		number = a64l(argv[argc - 1]);
		pmbench_keep(number);
		pmbench_meter_stop(meter);
		print(meter, "instructions");
		print(meter, "branches");
		puts("");
	}
	pmbench_meter_close(meter);
	return 0;
}
