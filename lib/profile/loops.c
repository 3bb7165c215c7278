/*
 * Tarjan's method, with Ramalingam's treatment of cycles that have several entries. As a
 * depth-first search leaves a block that back edges lead to, it walks backwards from them and
 * collapses what it meets into that block. Any other edge is held back until the search leaves the
 * common ancestor of its two ends, so a walk never strays outside the header's subtree.
 */
#include <errno.h>

#include "profile/loops.h"

struct visit {
	enum {
		UNSEEN,
		OPEN,
		CLOSED
	} state;
	uint32_t parent;
	uint32_t next_edge;
	uint32_t back, held, incoming; /* Lists of edges. */
	uint64_t side_entries;	       /* Into the loops around it, past their headers. */
};

struct search {
	const struct flow *flow;
	const struct tally *tally;
	struct loop_nest *nest;
	struct visit *visits;
	uint32_t *link;	     /* The next edge in the same list. */
	uint32_t *ancestor;  /* Sets of blocks, each led by its nearest open ancestor. */
	uint32_t *collapsed; /* Sets of blocks, each led by its outermost header so far. */
	uint32_t *pending;
};

static uint32_t leader(uint32_t *sets, uint32_t block)
{
	while (sets[block] != block)
		block = sets[block] = sets[sets[block]];
	return block;
}

static void push(struct search *search, uint32_t *list, uint32_t edge)
{
	search->link[edge] = *list;
	*list = edge;
}

/* Point an edge at the outermost loop around its target, which it may enter from the side. */
static void release(struct search *search, uint32_t index)
{
	const struct flow_edge *edge = &search->flow->edges[index];
	struct visit *outermost = &search->visits[leader(search->collapsed, edge->to)];

	/* The two cancel in every loop that holds both. */
	search->visits[edge->to].side_entries += edge->count;
	outermost->side_entries -= edge->count;
	push(search, &outermost->incoming, index);
}

/* Collapse the starts of a list of edges into the newest loop, and queue them. */
static void absorb(struct search *search, uint32_t list, uint32_t *pending_count)
{
	struct loop_nest *nest = search->nest;
	uint32_t loop = nest->loop_count - 1, header = nest->loops[loop].header;

	for (uint32_t edge = list; edge != FLOW_NONE; edge = search->link[edge]) {
		uint32_t block = leader(search->collapsed, search->flow->edges[edge].from);

		if (block == header)
			continue;
		search->collapsed[block] = header;
		search->pending[(*pending_count)++] = block;
		if (nest->loop_of[block] == FLOW_NONE)
			nest->loop_of[block] = loop;
		else
			nest->loops[nest->loop_of[block]].parent = loop;
	}
}

static void collapse_loop(struct search *search, uint32_t header)
{
	struct loop *loop = &search->nest->loops[search->nest->loop_count];
	uint64_t trips = search->tally->instructions[search->flow->blocks[header].first].count;
	uint32_t back = search->visits[header].back, pending_count = 0;

	*loop = (struct loop){ header, FLOW_NONE, 0, trips, trips };
	search->nest->loop_of[header] = search->nest->loop_count++;
	for (uint32_t edge = back; edge != FLOW_NONE; edge = search->link[edge])
		loop->entries -= PMB_MIN(loop->entries, search->flow->edges[edge].count);
	absorb(search, back, &pending_count);
	while (pending_count)
		absorb(search, search->visits[search->pending[--pending_count]].incoming,
		       &pending_count);
}

static void open_block(struct search *search, uint32_t block, uint32_t parent)
{
	struct visit *visit = &search->visits[block];

	visit->state = OPEN;
	visit->parent = parent;
	visit->next_edge = search->flow->blocks[block].first_edge;
	visit->back = visit->held = visit->incoming = FLOW_NONE;
}

static void close_block(struct search *search, uint32_t block)
{
	struct visit *visit = &search->visits[block];

	for (uint32_t edge = visit->held, next; edge != FLOW_NONE; edge = next) {
		next = search->link[edge];
		release(search, edge);
	}
	if (visit->back != FLOW_NONE)
		collapse_loop(search, block);
	visit->state = CLOSED;
	if (visit->parent != FLOW_NONE)
		search->ancestor[block] = visit->parent;
}

/* Returns the block that the search is at afterwards. */
static uint32_t follow(struct search *search, uint32_t block, uint32_t edge)
{
	uint32_t to = search->flow->edges[edge].to;
	struct visit *common;

	if (search->visits[to].state == UNSEEN) {
		push(search, &search->visits[block].held, edge);
		open_block(search, to, block);
		return to;
	}
	common = &search->visits[leader(search->ancestor, to)];
	if (search->visits[to].state == OPEN)
		push(search, &common->back, edge);
	else if (common->state == OPEN)
		push(search, &common->held, edge);
	else
		release(search, edge); /* Into what an earlier search found. */
	return block;
}

static void search_from(struct search *search, uint32_t block)
{
	open_block(search, block, FLOW_NONE);
	while (block != FLOW_NONE) {
		struct visit *visit = &search->visits[block];

		if (visit->next_edge < search->flow->blocks[block].end_edge) {
			block = follow(search, block, visit->next_edge++);
		} else {
			close_block(search, block);
			block = visit->parent;
		}
	}
}

/* `side` has room for each loop. */
static void finish_loops(struct search *search, uint64_t *side)
{
	struct loop_nest *nest = search->nest;

	for (uint32_t block = 0; block < search->flow->block_count; block++) {
		uint32_t loop = nest->loop_of[block];

		if (loop != FLOW_NONE && nest->loops[loop].header == block)
			loop = nest->loops[loop].parent;
		if (loop != FLOW_NONE)
			side[loop] += search->visits[block].side_entries;
	}
	for (uint32_t i = 0; i < nest->loop_count; i++) {
		nest->loops[i].entries += side[i];
		if (nest->loops[i].parent != FLOW_NONE)
			side[nest->loops[i].parent] += side[i];
	}
	for (uint32_t i = nest->loop_count; i--;) {
		if (nest->loops[i].parent != FLOW_NONE)
			nest->loops[i].depth = nest->loops[nest->loops[i].parent].depth + 1;
	}
}

int pmb_loops_find(struct loop_nest *nest, const struct flow *flow, const struct tally *tally,
		   struct arena *arena)
{
	uint32_t count = flow->block_count;
	uint64_t *side = PMB_NEW(arena, uint64_t, count);
	struct search search = {
		.flow = flow,
		.tally = tally,
		.nest = nest,
		.visits = PMB_NEW(arena, struct visit, count),
		.link = PMB_NEW(arena, uint32_t, flow->edge_count),
		.ancestor = PMB_NEW(arena, uint32_t, count),
		.collapsed = PMB_NEW(arena, uint32_t, count),
		.pending = PMB_NEW(arena, uint32_t, count),
	};

	*nest = (struct loop_nest){ .loops = PMB_NEW(arena, struct loop, count),
				    .loop_of = PMB_NEW(arena, uint32_t, count) };
	if (arena->failed)
		return -ENOMEM;
	for (uint32_t block = 0; block < count; block++) {
		search.ancestor[block] = search.collapsed[block] = block;
		nest->loop_of[block] = FLOW_NONE;
	}
	for (enum flow_entry entry = ENTRY_FUNCTION; entry <= ENTRY_NONE; entry++) {
		for (uint32_t block = 0; block < count; block++) {
			if (flow->blocks[block].entry == entry &&
			    search.visits[block].state == UNSEEN)
				search_from(&search, block);
		}
	}
	finish_loops(&search, side);
	return 0;
}
