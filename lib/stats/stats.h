/* Pure statistics. Functions that take `values` without const reorder them. */
#ifndef PMB_STATS_STATS_H
#define PMB_STATS_STATS_H

#include <stddef.h>

struct estimate {
	double value;
	double low, high;
};

void pmb_sort(double *values, size_t count);

/* Interpolated, for a `fraction` from 0 to 1 of at least one sorted value. */
double pmb_quantile(const double *sorted, size_t count, double fraction);

/*
 * The median with a 95% interval. From six values on that is distribution-free. Fewer cannot give
 * one, so they get Student's; a single value has NAN for bounds.
 */
struct estimate pmb_median(double *values, size_t count);

/*
 * The same, of values in the order in which they came. Neighbours may be alike, as when they drift,
 * so the interval also holds the median of each of six stretches.
 */
struct estimate pmb_serial_median(double *values, size_t count);

/* With Student's 95% interval. A single value has NAN for bounds. */
struct estimate pmb_mean(double *values, size_t count);

/*
 * The mean of the central 60% of two or more values, with an interval that misses the truth with
 * probability `risk`. Outliers move neither.
 */
struct estimate pmb_trimmed_mean(double *values, size_t count, double risk);

/* The t that Student's distribution exceeds in magnitude with probability `risk`. */
double pmb_student_t(size_t degrees, double risk);

#endif
