#include "judge/gate.h"
#include "base/error.h"

void pmb_judge_limits(struct result *result)
{
	PMB_EACH(benchmark, result->benchmarks, result->benchmark_count) {
		PMB_EACH(limit, benchmark->limits, benchmark->limit_count) {
			if (!(benchmark->work.counts[limit->count] <= limit->max))
				pmb_benchmark_fail(result, benchmark, VERDICT_OVER_LIMIT, "%s",
						   pmb_work_names[limit->count]);
		}
	}
}

int pmb_judge_baseline(struct result *result, const struct result *baseline, double tolerance)
{
	PMB_EACH(benchmark, result->benchmarks, result->benchmark_count) {
		const struct benchmark *old = pmb_result_find(baseline, benchmark->name);

		if (old && !(benchmark->work.counts[WORK_INSTRUCTIONS] <=
			     old->work.counts[WORK_INSTRUCTIONS] * (1 + tolerance / 100)))
			pmb_benchmark_fail(result, benchmark, VERDICT_REGRESSED, "instructions");
	}
	return 0;
}
