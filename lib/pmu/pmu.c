#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "pmu/cores.h"
#include "pmu/selftest.h"

/* In config1: let user space read the counter. */
#define ARM64_USER_ACCESS 2

/* An event with neither a group nor a reason is waiting to be placed. */
struct placement {
	int group;
	size_t slot;
	const char *reason;
};

struct pmu {
	const struct pmu_kernel *kernel;
	const struct event_list *list;
	pid_t process;
	struct cores cores;
	struct group *selected;
	size_t group_count;
	struct placement events[PMB_EVENTS_MAX];
	struct group groups[PMB_EVENTS_MAX];
};

static int add_member(const struct pmu *pmu, struct group *group, size_t index)
{
	const struct event_encoding *encoding = &pmu->list->events[index].encoding;
	bool generic = encoding->type == PERF_TYPE_HARDWARE || encoding->type == PERF_TYPE_HW_CACHE;
	struct perf_event_attr attr = {
		.type = encoding->type,
		.config = encoding->config,
		.config1 = encoding->config1,
		.config2 = encoding->config2,
		.exclude_user = !encoding->user,
		.exclude_kernel = !encoding->kernel,
		.exclude_hv = true,
	};

#ifdef __aarch64__
	if (generic || encoding->type == PERF_TYPE_RAW)
		attr.config1 |= ARM64_USER_ACCESS;
#endif
	/* Left to itself, the kernel picks one kind of core and counts nothing on the others. */
	if (pmu->cores.type && encoding->type == PERF_TYPE_RAW && !encoding->from_table)
		attr.type = pmu->cores.type;
	if (pmu->cores.type && generic) {
		struct perf_event_attr extended = attr;
		int status;

		extended.config |= (uint64_t)pmu->cores.type << 32;
		status = pmb_group_add(group, index, extended);
		if (status != -ENOENT) /* Which is how older Arm kernels refuse the extension. */
			return status;
	}
	return pmb_group_add(group, index, attr);
}

static bool is_waiting(const struct pmu *pmu, size_t index, bool software)
{
	return pmu->events[index].group < 0 && !pmu->events[index].reason &&
	       pmb_event_is_software(&pmu->list->events[index]) == software;
}

/* An event that cannot join waits to lead a later group. One that cannot lead is refused. */
static void fill(struct pmu *pmu, struct group *group, bool software)
{
	*group = (struct group){ .kernel = pmu->kernel };
	for (size_t i = 0; i < pmu->list->count; i++) {
		int status = is_waiting(pmu, i, software) ? add_member(pmu, group, i) : 0;

		if (status < 0 && group->count == 0)
			pmu->events[i].reason = pmb_refusal(pmu->kernel, &pmu->cores,
							    &pmu->list->events[i], status);
	}
}

static bool runs(const struct pmu *pmu, struct group *group, const char *faults[PMB_GROUP_MAX])
{
	bool ran = pmb_group_enable(group, true) == 0 && pmb_selftest(group, pmu->list, faults);

	if (ran && !pmb_event_is_software(&pmu->list->events[group->members[0].index]))
		pmb_group_choose_path(group);
	pmb_group_enable(group, false);
	return ran;
}

static const char *never_ran(const struct pmu *pmu)
{
	if (pmu->cores.kinds > 1)
		return "it does not count on this kind of core; choose another with --cpu";
	return "its counter is never free; stop other profilers, or sysctl kernel.nmi_watchdog=0";
}

/*
 * The kernel opens groups that it can never schedule, so shrink this one until it runs. False if
 * it had to be closed; at least one event has then been given a reason.
 */
static bool prove(struct pmu *pmu, struct group *group)
{
	const char *faults[PMB_GROUP_MAX] = { NULL };
	bool sound = true;

	while (!runs(pmu, group, faults)) {
		if (group->count == 1) {
			faults[0] = never_ran(pmu);
			break;
		}
		pmb_group_truncate(group, group->count - 1);
	}
	for (size_t i = 0; i < group->count; i++) {
		pmu->events[group->members[i].index].reason = faults[i];
		sound &= !faults[i];
	}
	if (!sound)
		pmb_group_truncate(group, 0);
	return sound;
}

static void pack(struct pmu *pmu, bool software)
{
	while (pmu->group_count < PMB_EVENTS_MAX) {
		struct group *group = &pmu->groups[pmu->group_count];

		fill(pmu, group, software);
		if (group->count == 0)
			return;
		if (!prove(pmu, group))
			continue;
		for (size_t i = 0; i < group->count; i++)
			pmu->events[group->members[i].index] =
				(struct placement){ .group = (int)pmu->group_count, .slot = i };
		pmu->group_count++;
	}
}

int pmb_pmu_open_on(struct pmu **result, const struct event_list *list, int cpu,
		    const struct pmu_kernel *kernel)
{
	struct pmu *pmu = mmap(NULL, sizeof(*pmu), PROT_READ | PROT_WRITE,
			       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pmu == MAP_FAILED)
		return pmb_no_memory();
	pmu->kernel = kernel;
	pmu->list = list;
	pmu->process = getpid();
	pmu->cores = pmb_cores_find(kernel, cpu);
	for (size_t i = 0; i < list->count; i++) {
		pmu->events[i].group = -1;
		if (!list->events[i].encoded)
			pmu->events[i].reason = "no hardware event counts it on this CPU";
	}
	/* Apart, since software events cannot be read in user space and need no free counter. */
	pack(pmu, false);
	pack(pmu, true);
	*result = pmu;
	return 0;
}

int pmb_pmu_open(struct pmu **pmu, const struct event_list *list, int cpu)
{
	return pmb_pmu_open_on(pmu, list, cpu, &pmb_linux_kernel);
}

void pmb_pmu_close(struct pmu *pmu)
{
	bool forked;

	if (!pmu)
		return;
	/* A child does not inherit the pages, and may have put something else in their place. */
	forked = pmu->process != getpid();
	PMB_EACH(group, pmu->groups, pmu->group_count) {
		for (size_t i = 0; i < group->count && forked; i++)
			group->members[i].page = NULL;
		pmb_group_truncate(group, 0);
	}
	munmap(pmu, sizeof(*pmu));
}

size_t pmb_pmu_group_count(const struct pmu *pmu)
{
	return pmu->group_count;
}

int pmb_pmu_group_of(const struct pmu *pmu, size_t event)
{
	return pmu->events[event].group;
}

enum source pmb_pmu_source(const struct pmu *pmu, size_t event)
{
	if (pmu->events[event].group < 0)
		return SOURCE_UNAVAILABLE;
	return pmb_event_is_software(&pmu->list->events[event]) ? SOURCE_SOFTWARE : SOURCE_PMU;
}

const char *pmb_pmu_reason(const struct pmu *pmu, size_t event)
{
	return pmu->events[event].reason ? pmu->events[event].reason : "";
}

const char *pmb_pmu_silent(const struct pmu *pmu, size_t event)
{
	const struct placement *placement = &pmu->events[event];
	struct pmu_snapshot total;

	if (pmb_pmu_source(pmu, event) != SOURCE_PMU)
		return NULL;
	pmb_group_read_by_call(&pmu->groups[placement->group], &total);
	if (total.valid && total.values[placement->slot] > 0)
		return NULL;
	return "its counter never moved: either no such event happened or it is not implemented";
}

bool pmb_pmu_is_direct(const struct pmu *pmu, size_t group)
{
	return pmu->groups[group].direct;
}

int pmb_pmu_select(struct pmu *pmu, size_t group)
{
	int status = 0;

	if (group >= pmu->group_count)
		return pmb_fail(-EINVAL, "there is no counter group %zu", group);
	if (pmu->selected && pmu->selected != &pmu->groups[group])
		status = pmb_group_enable(pmu->selected, false);
	pmu->selected = &pmu->groups[group];
	/* Even if it was selected: that revives a pinned group that has lost its counters. */
	if (status == 0)
		status = pmb_group_enable(pmu->selected, true);
	if (status < 0)
		return pmb_fail(status, "cannot switch counters: %s; leave their descriptors open",
				strerror(-status));
	return 0;
}

void pmb_pmu_read(struct pmu *pmu, struct pmu_snapshot *snapshot)
{
	if (pmu->selected)
		pmb_group_read(pmu->selected, snapshot);
	else
		snapshot->valid = false;
}

bool pmb_pmu_difference(const struct pmu *pmu, const struct pmu_snapshot *before,
			const struct pmu_snapshot *after, uint64_t counts[PMB_EVENTS_MAX])
{
	const struct group *group = pmu->selected;
	uint64_t by_slot[PMB_GROUP_MAX];

	if (!group || !pmb_group_difference(group, before, after, by_slot))
		return false;
	for (size_t i = 0; i < group->count; i++)
		counts[group->members[i].index] = by_slot[i];
	return true;
}
