#include <strings.h>

#include "base/counts.h"

const char *const pmb_source_names[SOURCE_COUNT] = {
	[SOURCE_UNAVAILABLE] = "unavailable",
	[SOURCE_PMU] = "pmu",
	[SOURCE_SOFTWARE] = "software",
	[SOURCE_CLOCK] = "clock",
	[SOURCE_EXACT] = "exact",
	[SOURCE_MODELLED] = "modelled",
	[SOURCE_ESTIMATED] = "estimated",
};

const char *const pmb_work_names[WORK_COUNT] = {
	[WORK_INSTRUCTIONS] = "instructions", [WORK_BRANCHES] = "branches",
	[WORK_LOOP_TRIPS] = "loop-trips",     [WORK_VECTOR_INSTRUCTIONS] = "vector-instructions",
	[WORK_REP_BYTES] = "rep-bytes",	      [WORK_SYSCALLS] = "syscalls",
	[WORK_ALLOCATIONS] = "allocations",   [WORK_ALLOCATED_BYTES] = "allocated-bytes",
};

const char *const pmb_model_names[MODEL_COUNT] = {
	[MODEL_L1I_MISSES] = "l1i-misses",   [MODEL_L1D_MISSES] = "l1d-misses",
	[MODEL_L2_MISSES] = "l2-misses",     [MODEL_LLC_MISSES] = "llc-misses",
	[MODEL_DTLB_MISSES] = "dtlb-misses", [MODEL_BRANCH_MISSES] = "branch-misses",
};

const char *const pmb_miss_cause_names[MISS_CAUSE_COUNT] = {
	[MISS_COMPULSORY] = "compulsory",
	[MISS_CAPACITY] = "capacity",
	[MISS_CONFLICT] = "conflict",
};

int pmb_name_index(const char *const names[], size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++) {
		if (strcasecmp(names[i], name) == 0)
			return (int)i;
	}
	return -1;
}
