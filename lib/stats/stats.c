#include <math.h>
#include <stdbool.h>

#include "base/macros.h"
#include "stats/stats.h"

#define RISK 0.05

/* Shell's sort, because qsort may call malloc, and the heap belongs to the benchmark. */
void pmb_sort(double *values, size_t count)
{
	static const size_t gaps[] = { 3937, 1750, 701, 301, 132, 57, 23, 10, 4, 1 };

	PMB_EACH(gap, gaps, PMB_LENGTH(gaps)) {
		for (size_t i = *gap; i < count; i++) {
			double value = values[i];
			size_t place = i;

			for (; place >= *gap && values[place - *gap] > value; place -= *gap)
				values[place] = values[place - *gap];
			values[place] = value;
		}
	}
}

double pmb_quantile(const double *sorted, size_t count, double fraction)
{
	double position = fraction * (double)(count - 1);
	size_t below = (size_t)position;
	size_t above = PMB_MIN(below + 1, count - 1);

	return sorted[below] + (sorted[above] - sorted[below]) * (position - (double)below);
}

/* P(|T| < t) at the angle atan(t / sqrt(degrees)), by the finite series for whole degrees. */
static double student_within(size_t degrees, double angle)
{
	bool odd = degrees % 2;
	double term = odd ? cos(angle) : 1, sum = 0;

	for (size_t power = odd; power + 2 <= degrees; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (double)(power + 1) / (double)(power + 2);
	}
	return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double pmb_student_t(size_t degrees, double risk)
{
	double low = 0, high = M_PI_2;

	while (high - low > 1e-12) {
		double middle = (low + high) / 2;

		*(student_within(degrees, middle) < 1 - risk ? &low : &high) = middle;
	}
	return sqrt((double)degrees) * tan(low);
}

/* Tukey and McLaughlin's interval: `trim` values at each end count as their inner neighbours. */
static struct estimate trimmed(const double *sorted, size_t count, size_t trim, double risk)
{
	size_t kept = count - 2 * trim;
	double first = sorted[trim], last = sorted[count - 1 - trim];
	double sum = 0, squares = 0, centre, error;

	for (size_t i = trim; i < count - trim; i++)
		sum += sorted[i];
	centre = (sum + (double)trim * (first + last)) / (double)count;
	for (size_t i = 0; i < count; i++)
		squares += pow(fmin(fmax(sorted[i], first), last) - centre, 2);
	error = sqrt(squares / (double)(kept * (kept - 1))) * pmb_student_t(kept - 1, risk);
	sum /= (double)kept;
	return (struct estimate){ sum, sum - error, sum + error };
}

struct estimate pmb_trimmed_mean(double *values, size_t count, double risk)
{
	pmb_sort(values, count);
	return trimmed(values, count, count / 5, risk);
}

struct estimate pmb_serial_median(double *values, size_t count)
{
	const size_t stretches = 6; /* The fewest whose range holds their median 95% of the time. */
	double low = NAN, high = NAN;
	struct estimate median;

	for (size_t i = 0; count >= 3 * stretches && i < stretches; i++) {
		size_t first = i * count / stretches, end = (i + 1) * count / stretches;
		double middle;

		pmb_sort(values + first, end - first);
		middle = pmb_quantile(values + first, end - first, 0.5);
		low = fmin(low, middle);
		high = fmax(high, middle);
	}
	median = pmb_median(values, count);
	return (struct estimate){ median.value, fmin(median.low, low), fmax(median.high, high) };
}

struct estimate pmb_mean(double *values, size_t count)
{
	pmb_sort(values, count);
	return count > 1 ? trimmed(values, count, 0, RISK)
			 : (struct estimate){ values[0], NAN, NAN };
}

/* How many values at each end lie outside the interval, or -1 if even all are too few. */
static long values_outside(size_t count)
{
	double log_term = -(double)count * M_LN2, tail = exp(log_term);
	long outside = -1;

	for (size_t k = 1; 2 * tail <= RISK; k++) {
		outside++;
		log_term += log((double)(count - k + 1) / (double)k);
		tail += exp(log_term);
	}
	return outside;
}

struct estimate pmb_median(double *values, size_t count)
{
	struct estimate median;
	long outside = values_outside(count);

	pmb_sort(values, count);
	if (outside >= 0) {
		median.low = values[outside];
		median.high = values[count - 1 - (size_t)outside];
	} else {
		median = pmb_mean(values, count);
	}
	median.value = pmb_quantile(values, count, 0.5);
	return median;
}
