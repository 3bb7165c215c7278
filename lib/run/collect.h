/* From a worker's report to a case of the result. */
#ifndef PMB_RUN_COLLECT_H
#define PMB_RUN_COLLECT_H

#include "judge/verdict.h"
#include "run/job.h"

struct collector {
	const struct options *options;
	struct result *result;
	struct profiler *profiler;
	enum profile_detail detail;
};

/* Fill in `benchmark` and judge it by itself. `evidence` is for judging it beside its sizes. */
int pmb_collect(const struct collector *collector, const struct job *job,
		const struct case_report *report, bool optimized, struct benchmark *benchmark,
		struct evidence *evidence);

#endif
