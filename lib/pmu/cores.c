#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <unistd.h>

#include "machine/sysfs.h"
#include "pmu/cores.h"

static void consider(struct cores *cores, const char *devices, const char *name, int cpu)
{
	cpu_set_t cpus;

	/* By name, since a server lists hundreds of other PMUs. */
	if (strncmp(name, "cpu", 3) != 0 && strncmp(name, "armv", 4) != 0 &&
	    strncmp(name, "apple_", 6) != 0)
		return;
	cores->kinds++;
	if (pmb_sysfs_list(&cpus, "%s/%s/cpus", devices, name) && CPU_ISSET((size_t)cpu, &cpus))
		cores->type = (uint32_t)pmb_sysfs_number(0, "%s/%s/type", devices, name);
}

/* opendir() would use the heap. */
struct cores pmb_cores_find(const struct pmu_kernel *kernel, int cpu)
{
	int folder = open(kernel->devices, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[4096];
	struct cores cores = { 0 };
	ssize_t length;

	if (folder < 0)
		return (struct cores){ .kinds = -1 };
	while ((length = getdents64(folder, entries, sizeof(entries))) > 0) {
		for (ssize_t at = 0; at < length;) {
			const struct dirent64 *entry = (const void *)(entries + at);

			consider(&cores, kernel->devices, entry->d_name,
				 cpu < 0 ? sched_getcpu() : cpu);
			at += entry->d_reclen;
		}
	}
	close(folder);
	if (cores.kinds < 2)
		cores.type = 0;
	return cores;
}

static const char *forbidden(const struct pmu_kernel *kernel, const struct event *event)
{
	int64_t level = pmb_sysfs_number(INT64_MAX, "%s", kernel->paranoid);

	if (event->encoding.kernel && level > 1)
		return "counting in the kernel is forbidden; sysctl kernel.perf_event_paranoid=1";
	if (level > 2)
		return "counters are forbidden; sysctl kernel.perf_event_paranoid=2";
	return "a security policy forbids counters; allow perf_event_open";
}

const char *pmb_refusal(const struct pmu_kernel *kernel, const struct cores *cores,
			const struct event *event, int error)
{
	/* Permission is checked first, but granting it would not help. */
	if (cores->kinds == 0 && !pmb_event_is_software(event))
		return "no PMU here; use bare metal or a VM with a virtual PMU";
	switch (-error) {
	case EACCES:
		return forbidden(kernel, event);
	case EPERM:
		return "perf_event_open is blocked; give the container CAP_PERFMON";
	case ENOSYS:
		return "the kernel has no perf_event_open; use one with CONFIG_PERF_EVENTS";
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return "no PMU here has this event; see 'pmbench events'";
	case EINVAL:
	case EOPNOTSUPP:
		return "the PMU does not support this event or mode; see 'pmbench events'";
	case EMFILE:
	case ENFILE:
		return "out of file descriptors; raise ulimit -n";
	case EBUSY:
	case ENOSPC:
		return "the counters are taken; stop other profilers";
	case E2BIG:
		return "the kernel is too old for this event; upgrade it";
	case ENOMEM:
		return "the kernel has no memory for a counter; free some";
	default:
		return "perf_event_open failed unexpectedly; see 'pmbench doctor'";
	}
}
