#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "machine/cpu.h"
#include "machine/machine.h"
#include "machine/sysfs.h"

#define PMUS "/sys/bus/event_source/devices"

/* A PMU of cores lists its CPUs. If there are several, the CPU is hybrid. */
static const char *find_core_pmu(int cpu, struct arena *arena)
{
	DIR *folder = opendir(PMUS);
	const char *found = "";
	unsigned int kinds = 0;
	struct dirent *entry;
	cpu_set_t cpus;

	if (!folder)
		return "";
	while ((entry = readdir(folder))) {
		const char *name = entry->d_name;

		if (name[0] == '.' || strncmp(name, "uncore", strlen("uncore")) == 0 ||
		    !pmb_sysfs_list(&cpus, PMUS "/%s/cpus", name))
			continue;
		kinds++;
		if (CPU_ISSET((size_t)cpu, &cpus))
			found = pmb_arena_text(arena, name);
	}
	closedir(folder);
	return kinds > 1 ? found : "";
}

/* The environment can hide features from libraries, which then choose other code. */
static const char *add_overrides(const char *features, struct arena *arena)
{
	static const char *const variables[] = { "OPENSSL_ia32cap", "OPENSSL_armcap" };
	const char *item = getenv("GLIBC_TUNABLES");

	for (; item && (item = strstr(item, "glibc.cpu.")); item += strcspn(item, ":"))
		features =
			pmb_arena_printf(arena, "%s %.*s", features, (int)strcspn(item, ":"), item);
	PMB_EACH(name, variables, PMB_LENGTH(variables)) {
		const char *value = getenv(*name);

		if (value)
			features = pmb_arena_printf(arena, "%s %s=%s", features, *name, value);
	}
	return features;
}

void pmb_machine_describe(struct machine *machine, int cpu, struct arena *arena)
{
	struct utsname system = { 0 };
	cpu_set_t nodes;

	if (cpu < 0)
		cpu = PMB_MAX(sched_getcpu(), 0);
	uname(&system);
	pmb_sysfs_list(&nodes, PMB_SYS_NODE "/online");
	*machine = (struct machine){
		.architecture = pmb_arena_text(arena, system.machine),
		.kernel = pmb_arena_text(arena, system.release),
		.core_pmu = find_core_pmu(cpu, arena),
		.cpus = (unsigned int)sysconf(_SC_NPROCESSORS_ONLN),
		.nodes = (unsigned int)PMB_MAX(CPU_COUNT(&nodes), 1),
	};
	pmb_cpu_identify(machine, cpu, arena);
	machine->features = add_overrides(machine->features, arena);
	pmb_caches_read(cpu, &machine->caches);
}
