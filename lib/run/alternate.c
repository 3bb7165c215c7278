/*
 * Where a process's code and data happen to lie changes its time, however many rounds it runs. So
 * the sample is of processes: pairs of short-lived workers, each laid out at random.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "machine/clock.h"
#include "result/number.h"
#include "run/alternate.h"
#include "run/progress.h"

#define PAIRS_MIN 8
#define PAIRS_MAX 48
#define BUDGET_NS 70e6
#define RISK 0.01     /* Of any interval of the whole comparison missing. */
#define MARGIN 0.0015 /* For what two builds of the same code do not share. */

enum {
	TIME,
	CYCLES,
	QUANTITIES,
};

struct side {
	struct suite *suite;
	const struct suite_case *subject;
	double values[QUANTITIES]; /* Of its last worker. NAN if that told nothing. */
};

struct match {
	struct side old, new;
	unsigned short random[3];
	enum source sources[QUANTITIES];
	double log_ratios[QUANTITIES][PAIRS_MAX];
	size_t counts[QUANTITIES];
};

static uint64_t draw(struct match *match)
{
	return (uint64_t)nrand48(match->random) << 31 | (uint64_t)nrand48(match->random) |
	       1ULL << 63;
}

static void take(struct match *match, struct side *side, int quantity,
		 const struct measured *figure)
{
	if (!figure->source || figure->at_most)
		return;
	side->values[quantity] = fmax(side->values[quantity], figure->estimate.value);
	match->sources[quantity] = figure->source;
}

static int run_side(struct match *match, struct side *side)
{
	const struct event_list *events = &side->suite->settings->events;
	struct job job = pmb_suite_job(side->suite, side->subject);
	struct arena arena = { 0 };
	struct case_report *report;
	int err;

	job.warm = job.brief = true;
	job.layout = draw(match);
	side->values[TIME] = side->values[CYCLES] = NAN;
	err = pmb_suite_submit(side->suite, side->suite->lanes, side->subject, &job);
	if (!err)
		err = pmb_suite_await(side->suite->lanes, &report, &arena);
	for (size_t thread = 0; !err && report->measured && thread < job.threads; thread++) {
		take(match, side, TIME, &report->threads[thread].warm.time);
		for (size_t i = 0; i < events->count; i++) {
			if (events->events[i].is_cycles)
				take(match, side, CYCLES, &report->threads[thread].warm.events[i]);
		}
	}
	pmb_arena_free(&arena);
	return err;
}

static int run_pair(struct match *match)
{
	bool old_first = draw(match) & 1;
	int err = run_side(match, old_first ? &match->old : &match->new);

	if (!err)
		err = run_side(match, old_first ? &match->new : &match->old);
	for (size_t i = 0; !err && i < QUANTITIES; i++) {
		double log_ratio = log(match->new.values[i] / match->old.values[i]);

		if (isfinite(log_ratio))
			match->log_ratios[i][match->counts[i]++] = log_ratio;
	}
	return err;
}

static struct figure change(struct match *match, int quantity, double risk)
{
	struct figure figure = { .event = quantity == TIME ? "time" : "cycles",
				 .value = NAN,
				 .low = NAN,
				 .high = NAN,
				 .reason = "",
				 .native = "" };
	struct estimate mean;

	if (match->counts[quantity] < PAIRS_MIN / 2) {
		figure.reason =
			"one of the two is too quick to be told from the floor, or did not finish";
		return figure;
	}
	mean = pmb_trimmed_mean(match->log_ratios[quantity], match->counts[quantity], risk);
	figure.source = match->sources[quantity];
	figure.value = exp(mean.value);
	figure.low = exp(mean.low - MARGIN);
	figure.high = exp(mean.high + MARGIN);
	return figure;
}

static void explain(struct result *result, struct benchmark *benchmark, const struct benchmark *old)
{
	const struct figure *time = &benchmark->comparison.changes[TIME];
	double before = old->work.counts[WORK_INSTRUCTIONS];
	double after = benchmark->work.counts[WORK_INSTRUCTIONS];
	struct short_text shift = pmb_change_text(1, time->value);

	if (!(time->low > 1 || time->high < 1) || isnan(before + after))
		return;
	if (after != before)
		pmb_benchmark_note(result, benchmark, "%s work: instructions %s, time %s",
				   after > before ? "more" : "less",
				   pmb_change_text(before, after).text, shift.text);
	else
		pmb_benchmark_note(
			result, benchmark,
			"same work, different time (%s): look at dearer instructions, misses "
			"or code alignment",
			shift.text);
}

static int play(struct match *match, struct benchmark *benchmark, struct result *result)
{
	uint64_t start = pmb_clock_now();
	struct comparison *comparison = &benchmark->comparison;
	int err = 0;

	memcpy(match->random, &start, sizeof(match->random));
	for (size_t pairs = 0; !err && pairs < PAIRS_MAX; pairs++) {
		if (pairs >= PAIRS_MIN && (double)(pmb_clock_now() - start) > BUDGET_NS)
			break;
		err = run_pair(match);
	}
	comparison->changes = PMB_NEW(&result->arena, struct figure, QUANTITIES);
	if (err || !comparison->changes)
		return err ? err : -ENOMEM;
	comparison->change_count = match->counts[CYCLES] ? QUANTITIES : 1;
	for (int i = 0; i < QUANTITIES; i++)
		comparison->changes[i] =
			change(match, i, RISK / (double)match->new.suite->case_count);
	return 0;
}

static bool was_measured(const struct benchmark *benchmark)
{
	return benchmark && benchmark->verdict != VERDICT_SKIPPED &&
	       pmb_verdict_status(benchmark->verdict) != STATUS_BROKEN;
}

int pmb_alternate(struct suite *old, struct suite *new, const struct result *baseline,
		  struct result *result)
{
	int err = 0;

	new->settings->cpus = old->settings->cpus;
	for (size_t i = 0; !err && i < new->case_count; i++) {
		struct benchmark *benchmark = &result->benchmarks[i];
		const struct benchmark *before = pmb_result_find(baseline, benchmark->name);
		struct match match = { .old.suite = old, .new = { new, &new->cases[i] } };

		if (!was_measured(before) || !was_measured(benchmark))
			continue;
		match.old.subject = &old->cases[before - baseline->benchmarks];
		pmb_progress_show("alternating", i, new->case_count, benchmark->name);
		err = play(&match, benchmark, result);
		if (!err)
			explain(result, benchmark, before);
	}
	pmb_progress_clear();
	return err;
}
