/* One start and stop of a meter, beside two PAPI_read calls of the same events. */
#include <papi.h>
#include <pmbench.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define PAIRS 50
#define ROUNDS 200

static struct pmbench_meter *meter;
static int set = PAPI_NULL;

static void meter_pair(void)
{
	if (pmbench_meter_start(meter) != 0 || pmbench_meter_stop(meter) != 0)
		abort();
}

static void papi_pair(void)
{
	long long before[2], after[2];

	if (PAPI_read(set, before) != PAPI_OK || PAPI_read(set, after) != PAPI_OK)
		abort();
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void time_round(void (*pair)(void), double *best)
{
	double start = now(), each;

	for (int i = 0; i < PAIRS; i++)
		pair();
	each = (now() - start) / PAIRS;
	*best = each < *best ? each : *best;
}

static int start_papi(const char *first, const char *second)
{
	return first && PAPI_create_eventset(&set) == PAPI_OK &&
	       PAPI_add_named_event(set, first) == PAPI_OK &&
	       PAPI_add_named_event(set, second) == PAPI_OK && PAPI_start(set) == PAPI_OK;
}

static void compare(const char *events, const char *first, const char *second)
{
	double ours = 1e18, theirs = 1e18;
	long long counts[2];
	int has_peer;

	printf("%-26s", events);
	if (pmbench_meter_open(&meter, events) != 0) {
		printf("skipped: %s\n", pmbench_last_error());
		return;
	}
	has_peer = start_papi(first, second);
	for (int round = 0; round < ROUNDS; round++) {
		time_round(meter_pair, &ours);
		if (has_peer)
			time_round(papi_pair, &theirs);
	}
	if (has_peer)
		printf("%8.0f %8.0f %7.2f\n", ours, theirs, theirs / ours);
	else
		printf("%8.0f %8s\n", ours, "n/a");
	pmbench_meter_close(meter);
	PAPI_stop(set, counts);
	PAPI_cleanup_eventset(set);
	PAPI_destroy_eventset(&set);
}

int main(void)
{
	PAPI_library_init(PAPI_VER_CURRENT);
	printf("%-26s%8s %8s %7s\n", "start and stop, ns", "pmbench", "PAPI", "ratio");
	compare("cycles,instructions", "perf::CYCLES", "perf::INSTRUCTIONS");
	compare("page-faults,minor-faults", "perf::PAGE-FAULTS", "perf::MINOR-FAULTS");
	compare("time", NULL, NULL);
	compare("instructions,allocations", NULL, NULL);
	return 0;
}
