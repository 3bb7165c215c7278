/* What the kernel publishes about the PMUs of the cores, and why it refuses an event. */
#ifndef PMB_PMU_CORES_H
#define PMB_PMU_CORES_H

#include "pmu/kernel.h"

struct cores {
	int kinds;     /* Of core that have a PMU; -1 if the kernel does not say. */
	uint32_t type; /* Of the given CPU's PMU, if there are several kinds; else 0. */
};

/* `cpu` may be -1, for the current one. */
struct cores pmb_cores_find(const struct pmu_kernel *kernel, int cpu);

/* The static cause and remedy of perf_event_open's negative errno. */
const char *pmb_refusal(const struct pmu_kernel *kernel, const struct cores *cores,
			const struct event *event, int error);

#endif
