/* Fixtures for the unit tests that run the exact engine. */
#ifndef PMB_TESTS_SPANS_H
#define PMB_TESTS_SPANS_H

#include <sys/mman.h>

#include "../oracle/span.h"
#include "unit.h"

#define NOINLINE __attribute__((noinline))
#define engine_test(test) cmocka_unit_test_setup_teardown(test, make_engine, free_engine)

static struct exact *engine;

static inline int make_engine(void **state)
{
	(void)state;
	return pmb_exact_new(&engine);
}

static inline int free_engine(void **state)
{
	(void)state;
	pmb_exact_free(engine);
	return 0;
}

static inline void renew_engine(void)
{
	free_engine(NULL);
	assert_int_equal(make_engine(NULL), 0);
}

static inline void *map_pages(size_t bytes, int protection)
{
	void *pages = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_true(pages != MAP_FAILED);
	return pages;
}

/* The stretch gives `result`, and is counted in full. */
static inline struct tally_totals counted(stretch_fn stretch, uint64_t result)
{
	struct tally_totals totals;

	pmb_exact_reset(engine);
	assert_int_equal(run_span(engine, stretch, NULL), result);
	if (pmb_exact_declined(engine))
		fail_msg("declined: %s", pmb_exact_declined(engine));
	pmb_exact_totals(engine, &totals);
	return totals;
}

/* The stretch gives `result`, but the engine declines for `reason`, and is replaced. */
static inline void assert_declined(stretch_fn stretch, uint64_t result, const char *reason)
{
	assert_int_equal(run_span(engine, stretch, NULL), result);
	assert_non_null(pmb_exact_declined(engine));
	assert_contains(pmb_exact_declined(engine), reason);
	renew_engine();
}

#endif
