/* Real code for the exact engine to run: as a pmbench module, under the stepper, and when timed. */
#ifndef PMB_TESTS_WORKLOADS_H
#define PMB_TESTS_WORKLOADS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* At scale 1 a run takes some tens of thousands of instructions, and more in proportion. */
#define WORKLOAD_FULL_SCALE 128

struct workload {
	const char *name;
	/* NULL, or why it cannot run here. What it allocates lasts as long as the process. */
	const char *(*prepare)(size_t scale);
	uint64_t (*run)(void); /* The same result every time. */
};

/* Ends with a NULL name. */
extern const struct workload workloads[];

uint64_t workload_throw(size_t times);

#ifdef __cplusplus
}
#endif

#endif
