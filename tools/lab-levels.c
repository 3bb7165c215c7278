/* Finding the caches in a curve of latencies. */
#include <math.h>

#include "lab.h"

#define POINTS_MAX 128
/* A step has at least so many points, which rise by less than FLAT in all. */
#define STEP_POINTS 3
#define FLAT 1.2
/* A smaller rise than this is the TLB's doing, or noise, and not a further cache. */
#define RISE 1.8

size_t pmb_find_levels(const struct series *curve, struct level levels[PMB_LEVELS_MAX])
{
	const size_t points = PMB_MIN(curve->count, POINTS_MAX);
	double heights[POINTS_MAX], lowest = INFINITY;
	size_t count = 0;

	/* Noise only adds time, and more data are never faster: a later low corrects a spike. */
	for (size_t i = points; i-- > 0;)
		heights[i] = lowest = fmin(lowest, curve->points[i].y);
	for (size_t i = 0; i + STEP_POINTS <= points && count < PMB_LEVELS_MAX - 1; i++) {
		const double height = heights[i + STEP_POINTS / 2];

		if (heights[i + STEP_POINTS - 1] <= heights[i] * FLAT &&
		    (!count || height >= levels[count - 1].height * RISE))
			levels[count++].height = height;
	}
	/* The curve may end before it has flattened out. */
	if (points && (!count || heights[points - 1] >= levels[count - 1].height * RISE))
		levels[count++].height = heights[points - 1];
	for (size_t n = 0; n < count; n++) {
		const double height = levels[n].height;
		const double limit = n + 1 < count
					     ? fmin(sqrt(height * levels[n + 1].height), 2 * height)
					     : (double)INFINITY;

		for (size_t i = 0; i < points && heights[i] <= limit; i++)
			levels[n].end = curve->points[i].x;
	}
	return count;
}
