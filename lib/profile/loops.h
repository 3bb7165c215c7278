/*
 * The loops of a flow graph. Each natural loop is found with its header. A cycle that can be
 * entered at several blocks is a loop too, headed by the one that a search reaches first.
 */
#ifndef PMB_PROFILE_LOOPS_H
#define PMB_PROFILE_LOOPS_H

#include "profile/flow.h"

struct loop {
	uint32_t header; /* A block. */
	uint32_t parent; /* A later loop, or FLOW_NONE. */
	uint32_t depth;
	uint64_t entries, trips;
};

struct loop_nest {
	struct loop *loops; /* Inner ones first. */
	uint32_t loop_count;
	uint32_t *loop_of; /* The innermost loop of each block, or FLOW_NONE. */
};

/* In almost linear time, however deep the nest. */
int pmb_loops_find(struct loop_nest *nest, const struct flow *flow, const struct tally *tally,
		   struct arena *arena);

#endif
