/* Prints the source, and what the first stretches of 0 and of 100 instructions read. C or C++. */
#include <inttypes.h>
#include <pmbench.h>
#include <stdio.h>

static __attribute__((noinline)) void nothing(struct pmbench_meter *meter)
{
	pmbench_meter_start(meter);
	pmbench_meter_stop(meter);
	pmbench_clobber();
}

static __attribute__((noinline)) void hundred(struct pmbench_meter *meter)
{
	pmbench_meter_start(meter);
	__asm__ volatile(".rept 100\nnop\n.endr");
	pmbench_meter_stop(meter);
	pmbench_clobber();
}

int main(int argc, char **argv)
{
	struct pmbench_meter *meter;
	uint64_t first = 0, second = 0;
	int status = pmbench_meter_open(&meter, argv[argc - 1]);

	if (status == 0) {
		nothing(meter);
		status = pmbench_meter_read(meter, argv[1], &first);
	}
	if (status == 0) {
		hundred(meter);
		status = pmbench_meter_read(meter, argv[1], &second);
	}
	if (status == 0)
		printf("%s %" PRIu64 " %" PRIu64 "\n", pmbench_meter_source(meter, argv[1]), first,
		       second);
	else
		printf("%s\n", pmbench_last_error());
	pmbench_meter_close(meter);
	return status != 0;
}
