/* Threads that the harness starts, and threads that a benchmark starts for itself. */
#include <pmbench.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdatomic.h>

#define ADDS 100

static void add(struct pmbench *b, size_t distance)
{
	atomic_int *counters = pmbench_shared(b, 4096, NULL);
	atomic_int *own = &counters[pmbench_thread(b) * distance];

	pmbench_items(b, ADDS);
	PMBENCH_LOOP(b) {
		for (int i = 0; i < ADDS; i++)
			++*own;
	}
	pmbench_checksum(b, (uint64_t)*own, ADDS * pmbench_iterations(b));
}

PMBENCH_THREADS(together, b, 2)
{
	add(b, 1);
}

PMBENCH_THREADS(apart, b, 2)
{
	add(b, 64);
}

static void count_calls(void *data, size_t bytes)
{
	*(size_t *)data += bytes;
}

/* Thread t runs 10 (t + 1) instructions, and a few that choose them. */
PMBENCH_THREADS(uneven, b, 1, 3)
{
	size_t *initialised = pmbench_shared(b, 64, count_calls);
	unsigned int thread = pmbench_thread(b);

	PMBENCH_LOOP(b) {
		for (unsigned int i = 0; i <= thread; i++)
			__asm__ volatile(".rept 10\nnop\n.endr");
	}
	pmbench_checksum(b, *initialised, 64);
}

static uint64_t allowed_cpus(void)
{
	cpu_set_t set;

	sched_getaffinity(0, sizeof(set), &set);
	return (uint64_t)CPU_COUNT(&set);
}

static sem_t asked, answered;
static uint64_t helper_cpus;

static void *help_once(void *unused)
{
	helper_cpus = allowed_cpus();
	return unused;
}

static void *help_for_ever(void *unused)
{
	while (sem_wait(&asked) == 0) {
		help_once(NULL);
		sem_post(&answered);
	}
	return unused;
}

static void start_pool(void)
{
	pthread_t thread;

	sem_init(&asked, 0, 0);
	sem_init(&answered, 0, 0);
	pthread_create(&thread, NULL, help_for_ever, NULL);
}

#ifdef POOL_ON_LOAD
__attribute__((constructor)) static void start_on_load(void)
{
	start_pool();
}
#define start_pool()
#endif

PMBENCH(pool, b)
{
	uint64_t cpus = allowed_cpus();

	start_pool();
	PMBENCH_LOOP(b) {
		sem_post(&asked);
		sem_wait(&answered);
	}
	pmbench_checksum(b, helper_cpus, cpus);
	pmbench_checksum(b, allowed_cpus(), 1);
}

PMBENCH(idle_pool, b)
{
	start_pool();
	PMBENCH_LOOP(b) {
		__asm__ volatile("nop\nnop");
	}
}

PMBENCH(spawns, b)
{
	uint64_t cpus = allowed_cpus(), passes = 0;

	PMBENCH_LOOP(b) {
		pthread_t thread;

		pthread_create(&thread, NULL, help_once, NULL);
		pthread_join(thread, NULL);
		passes++;
	}
	pmbench_checksum(b, helper_cpus, cpus);
	pmbench_checksum(b, passes, pmbench_iterations(b));
}
