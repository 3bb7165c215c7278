/* What is counted and where a figure can come from, under the names that users see. */
#ifndef PMB_BASE_COUNTS_H
#define PMB_BASE_COUNTS_H

#include <stddef.h>

/* Unavailable comes first, so that a figure nobody filled in is never taken for a zero. */
enum source {
	SOURCE_UNAVAILABLE,
	SOURCE_PMU,
	SOURCE_SOFTWARE,
	SOURCE_CLOCK,
	SOURCE_EXACT,
	SOURCE_MODELLED,
	SOURCE_ESTIMATED,
	SOURCE_COUNT,
};

/* Deterministic counts. */
enum work_count {
	WORK_INSTRUCTIONS,
	WORK_BRANCHES, /* Jumps, conditional or not, calls and returns. */
	WORK_LOOP_TRIPS,
	WORK_VECTOR_INSTRUCTIONS,
	WORK_REP_BYTES,
	WORK_SYSCALLS,
	WORK_ALLOCATIONS,
	WORK_ALLOCATED_BYTES,
	WORK_COUNT,
};

/* What the models count. Misses in L2 and the last level are those of data. */
enum model_count {
	MODEL_L1I_MISSES,
	MODEL_L1D_MISSES,
	MODEL_L2_MISSES,
	MODEL_LLC_MISSES,
	MODEL_DTLB_MISSES,
	MODEL_BRANCH_MISSES,
	MODEL_COUNT,
};

/* Why a line was not in a cache. */
enum miss_cause {
	MISS_COMPULSORY,
	MISS_CAPACITY,
	MISS_CONFLICT,
	MISS_CAUSE_COUNT,
};

extern const char *const pmb_source_names[SOURCE_COUNT];
extern const char *const pmb_work_names[WORK_COUNT];
extern const char *const pmb_model_names[MODEL_COUNT];
extern const char *const pmb_miss_cause_names[MISS_CAUSE_COUNT];

/* The index of `name` among `count` names, whatever its letter case, or -1. */
int pmb_name_index(const char *const names[], size_t count, const char *name);

#endif
