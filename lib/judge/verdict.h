/* Did the benchmark do the work that its author meant it to? */
#ifndef PMB_JUDGE_VERDICT_H
#define PMB_JUDGE_VERDICT_H

#include "result/result.h"

/* What a case's run showed beyond its result. */
struct run_facts {
	const struct tally *counted; /* NULL unless the work is exact. Of the first thread. */
	const struct tally
		*opening; /* The first iteration, with what its batch did once; or NULL. */
	bool called;	  /* The body is a --call function, called by the harness. */
	bool optimized;
	bool hoisted; /* Part of the source line at `hoisted_at` ran before the loop only. */
	struct location hoisted_at;
};

/* What the scaling verdict needs to know of a case once its tally is gone. */
struct evidence {
	bool exact;	 /* Otherwise nothing below is known. */
	bool hidden;	 /* System calls did work that cannot be counted. */
	bool called;	 /* By --call. */
	bool impossible; /* That verdict was given here, and a better one may replace it. */
	/* Per iteration: */
	double instructions;
	double bulk_bytes; /* Moved by rep instructions and system calls. */
	double allocated_bytes;
	double moved_bytes; /* Read, written or allocated in any way. */
	double data_reads;  /* Of memory other than the frame and fixed variables. */
	double data_writes;
	double indexed_writes;
};

/* Judge one case alone: `eliminated`, `impossible`, and the notes. Fills in `evidence`. */
void pmb_judge_case(struct result *result, struct benchmark *benchmark,
		    const struct run_facts *facts, struct evidence *evidence);

struct sized_case {
	struct benchmark *benchmark;
	const struct evidence *evidence;
};

/* The size at which to count a benchmark that has only this case, or 0 if that tells nothing. */
uint64_t pmb_judge_probe_size(const struct sized_case *only);

/* Judge the sizes of one benchmark, a probe among them, in any order: `not-scaling` and growth. */
void pmb_judge_scaling(struct result *result, struct sized_case *cases, size_t count);

#endif
