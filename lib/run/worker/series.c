#include <math.h>

#include "base/macros.h"
#include "run/worker/series.h"

#define ENOUGH 6 /* For a distribution-free interval. */
#define QUIET_FRACTION 0.1
#define ISSUE_MARGIN 1.04
#define RATE_MARGIN 1.006

/* The issue probe's level when the core is ours alone, taken to be near the best that was seen. */
static double quiet_level(const struct series *series)
{
	double levels[PMB_ROUNDS_MAX];

	for (size_t i = 0; i < series->count; i++)
		levels[i] = series->rounds[i].after.issue;
	pmb_sort(levels, series->count);
	return pmb_quantile(levels, series->count, QUIET_FRACTION);
}

static enum disturbance classify(const struct round *round, double quiet)
{
	double slower = fmax(round->before.cycle_ns, round->after.cycle_ns);
	double faster = fmin(round->before.cycle_ns, round->after.cycle_ns);

	if (round->switched)
		return DISTURBED_BY_SWITCH;
	if (round->faulted)
		return DISTURBED_BY_FAULT;
	if (fmax(round->before.issue, round->after.issue) > quiet * ISSUE_MARGIN ||
	    slower > faster * RATE_MARGIN)
		return DISTURBED_BY_NEIGHBOUR;
	return DISTURBED_NOT;
}

void pmb_series_sift(struct series *series)
{
	size_t counts[DISTURBED_BY_SWITCH + 1] = { 0 };
	double quiet = quiet_level(series);

	PMB_EACH(round, series->rounds, series->count) {
		round->disturbance = classify(round, quiet);
		counts[round->disturbance]++;
	}
	series->tolerated = DISTURBED_NOT;
	series->kept = counts[DISTURBED_NOT];
	while (series->kept < PMB_MIN(ENOUGH, series->count))
		series->kept += counts[++series->tolerated];
}

static size_t values_up_to(const struct series *series, enum disturbance tolerated, size_t quantity,
			   double *values)
{
	size_t count = 0;

	PMB_EACH(round, series->rounds, series->count) {
		if (round->disturbance <= tolerated && !isnan(round->quantities[quantity]))
			values[count++] = round->quantities[quantity];
	}
	return count;
}

size_t pmb_series_values(const struct series *series, size_t quantity,
			 double values[PMB_ROUNDS_MAX])
{
	return values_up_to(series, series->tolerated, quantity, values);
}

struct estimate pmb_series_mean(const struct series *series, size_t quantity)
{
	double values[PMB_ROUNDS_MAX];

	return pmb_mean(values, values_up_to(series, DISTURBED_BY_SWITCH, quantity, values));
}

struct estimate pmb_series_median(const struct series *series, size_t quantity)
{
	double values[PMB_ROUNDS_MAX];
	size_t count = pmb_series_values(series, quantity, values);

	return count ? pmb_median(values, count) : (struct estimate){ NAN, NAN, NAN };
}

double pmb_series_spread(const struct series *series, size_t quantity)
{
	double values[PMB_ROUNDS_MAX];
	size_t count = pmb_series_values(series, quantity, values);

	pmb_sort(values, count);
	return count ? pmb_quantile(values, count, 0.9) - pmb_quantile(values, count, 0.1) : NAN;
}
