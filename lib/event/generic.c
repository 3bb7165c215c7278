#include <linux/perf_event.h>
#include <string.h>

#include "base/macros.h"
#include "event/generic.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

static const struct generic_event plain[] = {
	{ "cycles", HARDWARE(CPU_CYCLES), false },
	{ "cpu-cycles", HARDWARE(CPU_CYCLES), true },
	{ "instructions", HARDWARE(INSTRUCTIONS), false },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS), false },
	{ "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), true },
	{ "branch-misses", HARDWARE(BRANCH_MISSES), false },
	{ "cache-references", HARDWARE(CACHE_REFERENCES), false },
	{ "cache-misses", HARDWARE(CACHE_MISSES), false },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES), false },
	{ "bus-cycles", HARDWARE(BUS_CYCLES), false },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), false },
	{ "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), true },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), false },
	{ "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), true },
	{ "task-clock", SOFTWARE(TASK_CLOCK), false },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK), false },
	{ "page-faults", SOFTWARE(PAGE_FAULTS), false },
	{ "faults", SOFTWARE(PAGE_FAULTS), true },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN), false },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ), false },
	{ "context-switches", SOFTWARE(CONTEXT_SWITCHES), false },
	{ "cs", SOFTWARE(CONTEXT_SWITCHES), true },
	{ "cpu-migrations", SOFTWARE(CPU_MIGRATIONS), false },
	{ "migrations", SOFTWARE(CPU_MIGRATIONS), true },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS), false },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS), false },
};

/* A cache event's name is a cache and an access, each listed in the kernel's own order. */
static const char *const caches[] = {
	"L1-dcache-", "L1-icache-", "LLC-", "dTLB-", "iTLB-", "branch-", "node-",
};
static const char *const accesses[] = {
	"loads", "load-misses", "stores", "store-misses", "prefetches", "prefetch-misses",
};

bool pmb_generic_event(size_t index, struct generic_event *event)
{
	size_t cache, access;

	if (index < PMB_LENGTH(plain)) {
		*event = plain[index];
		return true;
	}
	cache = (index - PMB_LENGTH(plain)) / PMB_LENGTH(accesses);
	access = (index - PMB_LENGTH(plain)) % PMB_LENGTH(accesses);
	if (cache >= PMB_LENGTH(caches))
		return false;
	*event = (struct generic_event){
		.type = PERF_TYPE_HW_CACHE,
		.config = (uint32_t)(cache | (access / 2) << 8 | (access % 2) << 16),
	};
	stpcpy(stpcpy(event->name, caches[cache]), accesses[access]);
	return true;
}

bool pmb_generic_find(const char *name, struct generic_event *event)
{
	for (size_t i = 0; pmb_generic_event(i, event); i++) {
		if (strcasecmp(event->name, name) == 0)
			return true;
	}
	return false;
}
