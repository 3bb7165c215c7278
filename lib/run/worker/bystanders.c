#include <dirent.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base/macros.h"
#include "run/worker/bystanders.h"

#define IDLE_US 5000
#define IDLE_TRIES 60

/* How the kernel numbers a thread's scheduler clock. */
#define THREAD_CLOCK(tid) ((clockid_t)(~(unsigned int)(tid) << 3 | 6))

static int64_t read_clock(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static bool is_member(pid_t thread, const pid_t *team, size_t team_size)
{
	PMB_EACH(member, team, team_size) {
		if (*member == thread)
			return true;
	}
	return thread == gettid();
}

/* Without opendir, which allocates. */
static size_t scan(const pid_t *team, size_t team_size, uint64_t *live_ns)
{
	int folder = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	alignas(struct dirent64) char entries[4096];
	size_t count = 0;
	ssize_t bytes;

	*live_ns = 0;
	if (folder < 0)
		return 0;
	while ((bytes = getdents64(folder, entries, sizeof(entries))) > 0) {
		for (char *next = entries; next < entries + bytes;) {
			const struct dirent64 *entry = (const struct dirent64 *)next;
			pid_t thread = (pid_t)strtol(entry->d_name, NULL, 10);

			next += entry->d_reclen;
			if (thread > 0 && !is_member(thread, team, team_size)) {
				*live_ns += (uint64_t)read_clock(THREAD_CLOCK(thread));
				count++;
			}
		}
	}
	close(folder);
	return count;
}

size_t pmb_other_threads(const pid_t *team, size_t team_size)
{
	uint64_t live_ns;

	return scan(team, team_size, &live_ns);
}

static long children_faults(void)
{
	struct rusage usage = { 0 };

	getrusage(RUSAGE_CHILDREN, &usage);
	return usage.ru_minflt + usage.ru_nvcsw;
}

void pmb_bystanders_watch(struct bystanders *bystanders, const pid_t *team, size_t team_size)
{
	uint64_t before = UINT64_MAX;
	int64_t own;

	*bystanders = (struct bystanders){ .team = team, .team_size = team_size };
	for (int tries = 0; scan(team, team_size, &bystanders->live_ns) &&
			    bystanders->live_ns != before && tries < IDLE_TRIES;
	     tries++) {
		before = bystanders->live_ns;
		usleep(IDLE_US);
	}
	/* The two clocks cannot be read at once; the order decides which way the error goes. */
	own = read_clock(CLOCK_THREAD_CPUTIME_ID);
	bystanders->total_ns_most = read_clock(CLOCK_PROCESS_CPUTIME_ID) - own;
	bystanders->children = children_faults();
}

bool pmb_bystanders_worked(const struct bystanders *bystanders)
{
	uint64_t live_ns;
	int64_t total_ns_least;

	/* Work that was only queued may not have started yet. */
	if (pmb_other_threads(bystanders->team, bystanders->team_size))
		usleep(IDLE_US);
	scan(bystanders->team, bystanders->team_size, &live_ns);
	total_ns_least = read_clock(CLOCK_PROCESS_CPUTIME_ID);
	total_ns_least -= read_clock(CLOCK_THREAD_CPUTIME_ID);
	return live_ns != bystanders->live_ns || children_faults() != bystanders->children ||
	       (bystanders->team_size <= 1 && total_ns_least > bystanders->total_ns_most);
}
