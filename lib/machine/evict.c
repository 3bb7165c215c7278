#include <sched.h>
#include <signal.h>
#include <unistd.h>

#include "base/error.h"
#include "machine/caches.h"
#include "machine/cpu.h"
#include "machine/evict.h"
#include "machine/place.h"
#include "machine/resident.h"

/* A sweep reads this many times the last level, or of a generous guess at it. */
#define SWEEP_FACTOR 4
#define LAST_LEVEL_GUESS (64 << 20)

/*
 * Runs are gathered first and flushed last, since the search would warm libc's code again. When
 * there are too many the earlier ones go ahead: libraries lie at the highest addresses.
 */
struct eviction {
	struct flusher flusher;
	uintptr_t page;
	size_t count;
	struct page_run runs[256];
};

static const int fault_signals[] = { SIGSEGV, SIGBUS };
static struct sigaction usual_actions[PMB_LENGTH(fault_signals)];

static void restore_actions(void)
{
	for (size_t i = 0; i < PMB_LENGTH(fault_signals); i++)
		sigaction(fault_signals[i], &usual_actions[i], NULL);
}

/* A resident page still faults if it has a protection key, or another thread just unmapped it. */
static void on_fault(int number, siginfo_t *info, void *context)
{
	if (pmb_cpu_abandon_flush(context))
		return;
	/* Somebody else's fault. It happens again on return, unless it was sent. */
	restore_actions();
	if (info->si_code <= 0)
		raise(number);
}

static void catch_faults(sigset_t *usual_mask)
{
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK };
	sigset_t faults;

	sigemptyset(&faults);
	for (size_t i = 0; i < PMB_LENGTH(fault_signals); i++) {
		sigaddset(&faults, fault_signals[i]);
		sigaction(fault_signals[i], &action, &usual_actions[i]);
	}
	pthread_sigmask(SIG_UNBLOCK, &faults, usual_mask);
}

static void flush_runs(struct eviction *eviction)
{
	const struct flusher *flusher = &eviction->flusher;

	PMB_EACH(run, eviction->runs, eviction->count) {
		flush_fn *flush = run->code ? flusher->code : flusher->data;

		for (uintptr_t at = run->start; at < run->end; at = (at | (eviction->page - 1)) + 1)
			at = flush(at, run->end, flusher->line);
	}
	eviction->count = 0;
}

static void add_run(struct page_run run, void *data)
{
	struct eviction *eviction = data;

	if (eviction->count == PMB_LENGTH(eviction->runs))
		flush_runs(eviction);
	eviction->runs[eviction->count++] = run;
}

/* Push out what could not be found. The buffer is kept for the next time. */
static int sweep(size_t line)
{
	static volatile char *buffer;
	static size_t bytes;

	if (!buffer) {
		struct cache_geometry caches;
		size_t last_level;

		pmb_caches_read(sched_getcpu(), &caches);
		last_level = (size_t)caches.levels[CACHE_LLC].size;
		bytes = SWEEP_FACTOR * (last_level ? last_level : LAST_LEVEL_GUESS);
		if (!(buffer = pmb_buffer_map(bytes, false, NULL)))
			return pmb_fail(-ENOMEM, "cannot sweep the caches: %s", pmb_error());
	}
	for (size_t offset = 0; offset < bytes; offset += line)
		buffer[offset]++;
	return 0;
}

static void await_flushes(void)
{
#ifdef __aarch64__
	__asm__ __volatile__("dsb sy; isb" ::: "memory");
#elif defined(__x86_64__)
	__asm__ __volatile__("mfence" ::: "memory");
#endif
}

const char *pmb_evict_obstacle(void)
{
	if (!pmb_cpu_flusher().name)
		return "caches can be emptied only on x86-64 and arm64";
	return access("/proc/self/pagemap", R_OK) ? "emptying the caches needs /proc/self/pagemap"
						  : NULL;
}

int pmb_evict_all(void)
{
	struct eviction eviction;
	const int usual_errno = errno;
	sigset_t usual_mask;
	int status;

	eviction.flusher = pmb_cpu_flusher();
	eviction.page = (uintptr_t)sysconf(_SC_PAGESIZE);
	eviction.count = 0;
	if (!eviction.flusher.name)
		return pmb_fail(-ENOTSUP, "%s", pmb_evict_obstacle());
	catch_faults(&usual_mask);
	status = pmb_resident_walk(add_run, &eviction);
	if (status > 0)
		status = sweep(eviction.flusher.line);
	flush_runs(&eviction);
	await_flushes();
	restore_actions();
	pthread_sigmask(SIG_SETMASK, &usual_mask, NULL);
	errno = usual_errno;
	return status;
}

const char *pmb_evict_method(void)
{
	const char *name = pmb_cpu_flusher().name;

	return name ? name : "none";
}
