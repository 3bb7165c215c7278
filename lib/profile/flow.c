#include <errno.h>
#include <stdlib.h>

#include "profile/flow.h"
#include "profile/unwind.h"

/* What is known of each instruction while the graph is built. */
struct node {
	uint64_t jumped_in; /* By jumps and calls. */
	uint32_t part;	    /* The first instruction that ran of its function, or of a cold part. */
	uint32_t rejoins;   /* Of a part: another one, into whose middle it jumps. */
	uint32_t pad;	    /* Of a call: where its exceptions landed. */
	uint32_t block;
	bool starts_function;
	bool is_stub;
	bool is_pad;
	bool has_handlers; /* Its function has an exception table. */
};

struct builder {
	const struct tally *tally;
	const struct image *const *images;
	struct node *nodes;
	struct flow *flow;
};

static int compare_address(const void *address, const void *instruction)
{
	return PMB_ORDER(*(const uint64_t *)address,
			 ((const struct tally_instruction *)instruction)->address);
}

uint32_t pmb_tally_find(const struct tally *tally, uint64_t address)
{
	const struct tally_instruction *found = NULL;

	if (tally->instruction_count)
		found = bsearch(&address, tally->instructions, tally->instruction_count,
				sizeof(*found), compare_address);
	return found ? (uint32_t)(found - tally->instructions) : FLOW_NONE;
}

/* Did the instruction that follows in memory run too? */
static bool has_next(const struct tally *tally, uint32_t index)
{
	const struct tally_instruction *instruction = &tally->instructions[index];

	return index + 1 < tally->instruction_count &&
	       instruction[1].address == instruction->address + instruction->length;
}

static bool is_call_or_stub(const struct builder *builder, const struct tally_edge *edge)
{
	return pmb_is_call(&builder->tally->instructions[edge->from]) ||
	       builder->nodes[edge->from].is_stub || builder->nodes[edge->to].is_stub;
}

static bool is_indirect(const struct builder *builder, const struct tally_edge *edge)
{
	return builder->tally->instructions[edge->from].kind == INSTRUCTION_INDIRECT_JUMP;
}

static void find_call_targets(struct builder *builder)
{
	const struct tally *tally = builder->tally;

	for (uint32_t i = 0; i < tally->instruction_count; i++) {
		const struct tally_instruction *instruction = &tally->instructions[i];

		builder->nodes[i] = (struct node){
			.rejoins = FLOW_NONE,
			.pad = FLOW_NONE,
			.is_stub = pmb_image_is_stub(builder->images[instruction->object],
						     pmb_file_address(tally, instruction)),
		};
	}
	PMB_EACH(edge, tally->edges, tally->edge_count) {
		builder->nodes[edge->to].jumped_in += edge->count;
		builder->nodes[edge->to].starts_function |= is_call_or_stub(builder, edge);
	}
}

/* Parts start wherever a call goes, and where the unwinding tables say. */
static void find_parts(struct builder *builder)
{
	const struct tally *tally = builder->tally;
	struct node *nodes = builder->nodes;
	struct extent extent = { 0 };
	uint32_t part = 0;

	for (uint32_t i = 0; i < tally->instruction_count; i++) {
		const struct tally_instruction *instruction = &tally->instructions[i];
		uint64_t address = pmb_file_address(tally, instruction);
		bool new_object = i == 0 || instruction[-1].object != instruction->object;

		if (new_object || address >= extent.end) {
			if (pmb_unwind_extent(builder->images[instruction->object], address,
					      &extent))
				part = i;
			else
				extent = (struct extent){ 0 };
			nodes[i].starts_function |= extent.end && address == extent.start;
		}
		if (new_object || nodes[i].starts_function)
			part = i;
		nodes[i].part = part;
		nodes[i].has_handlers = extent.handlers != 0;
	}
	PMB_EACH(edge, tally->edges, tally->edge_count) {
		const struct node *from = &nodes[edge->from], *to = &nodes[edge->to];

		if (from->part != to->part && !to->starts_function && !is_indirect(builder, edge))
			nodes[from->part].rejoins = to->part;
	}
}

/* How an edge comes into its target's function, or ENTRY_NONE if it was there already. */
static enum flow_entry entry_by(const struct builder *builder, const struct tally_edge *edge)
{
	const struct node *from = &builder->nodes[edge->from], *to = &builder->nodes[edge->to];

	if (is_call_or_stub(builder, edge))
		return ENTRY_FUNCTION;
	/* A cold part starts like a function, but it jumps back into the middle of its own. */
	if (from->part == to->part || builder->nodes[to->part].rejoins == from->part)
		return ENTRY_NONE;
	if (to->starts_function)
		return ENTRY_FUNCTION;
	/* The unwinder and longjmp go by pointer. A direct jump is to code that is shared. */
	return is_indirect(builder, edge) ? ENTRY_UNEXPLAINED : ENTRY_NONE;
}

/* How often the call at `index` came back. After setjmp, that is more often than it ran. */
static uint64_t returns_of(const struct builder *builder, uint32_t index)
{
	const struct node *next = &builder->nodes[index + 1];
	uint64_t count;

	if (!has_next(builder->tally, index) || next->starts_function)
		return 0;
	count = builder->tally->instructions[index + 1].count;
	return count - PMB_MIN(count, next->jumped_in);
}

static void find_landing_pads(struct builder *builder)
{
	const struct tally *tally = builder->tally;

	for (uint32_t i = 0; i < tally->instruction_count; i++) {
		const struct tally_instruction *call = &tally->instructions[i];
		uint64_t pad;

		/* Counts cannot tell which calls threw: another's pad may follow one that did. */
		if (!pmb_is_call(call) || !builder->nodes[i].has_handlers)
			continue;
		pad = pmb_unwind_landing_pad(builder->images[call->object],
					     pmb_file_address(tally, call));
		if (pad)
			builder->nodes[i].pad =
				pmb_tally_find(tally, pad + tally->objects[call->object].bias);
		if (builder->nodes[i].pad != FLOW_NONE)
			builder->nodes[builder->nodes[i].pad].is_pad = true;
	}
}

static bool starts_block(const struct builder *builder, uint32_t index)
{
	const struct tally_instruction *instruction = &builder->tally->instructions[index];
	const struct node *node = &builder->nodes[index];

	return index == 0 || node->jumped_in || node->starts_function || node->is_pad ||
	       !has_next(builder->tally, index - 1) || pmb_is_branch(instruction - 1) ||
	       instruction[-1].flags & INSTRUCTION_MARK ||
	       instruction[-1].count != instruction->count;
}

static void find_blocks(struct builder *builder)
{
	struct flow *flow = builder->flow;

	for (uint32_t i = 0; i < builder->tally->instruction_count; i++) {
		if (starts_block(builder, i))
			flow->blocks[flow->block_count++] =
				(struct flow_block){ .first = i, .entry = ENTRY_NONE };
		builder->nodes[i].block = flow->block_count - 1;
		flow->blocks[flow->block_count - 1].last = i;
	}
}

static void add_edge(struct builder *builder, uint32_t from, uint32_t to, uint64_t count)
{
	if (count)
		builder->flow->edges[builder->flow->edge_count++] =
			(struct flow_edge){ builder->nodes[from].block, builder->nodes[to].block,
					    count };
}

/* The ways on from a block's last instruction that the tally has no edges for. */
static void add_implied_edges(struct builder *builder, uint32_t last, uint64_t taken)
{
	const struct tally_instruction *instruction = &builder->tally->instructions[last];
	uint32_t pad = builder->nodes[last].pad;

	if (pmb_is_call(instruction)) {
		uint64_t returns = returns_of(builder, last);

		if (returns && builder->nodes[last + 1].is_pad)
			returns = 0;
		add_edge(builder, last, last + 1, returns);
		if (pad != FLOW_NONE && returns < instruction->count)
			add_edge(builder, last, pad, instruction->count - returns);
	} else if (!has_next(builder->tally, last)) {
		return;
	} else if (instruction->flags & INSTRUCTION_MARK) {
		builder->flow->blocks[builder->nodes[last + 1].block].entry = ENTRY_FUNCTION;
	} else if (!pmb_is_branch(instruction) ||
		   instruction->kind == INSTRUCTION_CONDITIONAL_JUMP) {
		add_edge(builder, last, last + 1,
			 instruction->count - PMB_MIN(taken, instruction->count));
	}
}

static void connect_blocks(struct builder *builder)
{
	const struct tally *tally = builder->tally;
	struct flow *flow = builder->flow;
	size_t next = 0;

	PMB_EACH(block, flow->blocks, flow->block_count) {
		uint64_t taken = 0;

		block->first_edge = flow->edge_count;
		for (; next < tally->edge_count && tally->edges[next].from <= block->last; next++) {
			const struct tally_edge *edge = &tally->edges[next];
			enum flow_entry entry = entry_by(builder, edge);

			taken += edge->count;
			if (entry == ENTRY_FUNCTION)
				flow->blocks[builder->nodes[edge->to].block].entry = entry;
			else if (entry == ENTRY_NONE)
				add_edge(builder, edge->from, edge->to, edge->count);
		}
		add_implied_edges(builder, block->last, taken);
		block->end_edge = flow->edge_count;
	}
}

static void find_unexplained_entries(struct builder *builder, uint64_t *inflow)
{
	struct flow *flow = builder->flow;

	PMB_EACH(edge, flow->edges, flow->edge_count)
		inflow[edge->to] += edge->count;
	for (uint32_t i = 0; i < flow->block_count; i++) {
		struct flow_block *block = &flow->blocks[i];

		if (block->entry == ENTRY_NONE &&
		    inflow[i] < builder->tally->instructions[block->first].count)
			block->entry = ENTRY_UNEXPLAINED;
	}
}

int pmb_flow_build(struct flow *flow, const struct tally *tally, const struct image *const *images,
		   struct arena *arena)
{
	size_t count = tally->instruction_count;
	struct builder builder = { tally, images, PMB_NEW(arena, struct node, count + 1), flow };
	uint64_t *inflow = PMB_NEW(arena, uint64_t, count);

	*flow = (struct flow){
		.blocks = PMB_NEW(arena, struct flow_block, count),
		.edges = PMB_NEW(arena, struct flow_edge, tally->edge_count + 2 * count),
	};
	if (!builder.nodes || !inflow || !flow->blocks || !flow->edges)
		return -ENOMEM;
	find_call_targets(&builder);
	find_parts(&builder);
	find_landing_pads(&builder);
	find_blocks(&builder);
	connect_blocks(&builder);
	find_unexplained_entries(&builder, inflow);
	return 0;
}
