/*
 * Translating one instruction. Most are copied. A call leaves the original return address in x30,
 * so that it is signed, saved and unwound as it would be natively.
 */
#include "exact/arm64/emit.h"

#define AUTHENTICATE 0xdac11000U /* autia */
#define WITH_KEY_B (1U << 10)
#define WITH_ZERO (1U << 13)

static void translate_literal(struct exact *engine, const struct instruction *instruction)
{
	/* The same load from a register: of w, x and sw, and of s, d and q. */
	static const uint32_t loads[2][3] = { { 0xb9400000, LOAD, 0xb9800000 },
					      { 0xbd400000, 0xfd400000, 0x3dc00000 } };
	uint32_t word = instruction->arch.word;
	int base;

	if (!instruction->read_bytes)
		return;
	base = pmb_a64_borrow(engine, instruction->writes, EVERYTHING);
	pmb_a64_constant(engine, base, instruction->reference);
	pmb_a64_copy(engine, instruction,
		     with_registers(loads[bit(word, 26)][bits(word, 31, 30)], rd(word), base, 0));
}

/* A register that has the thread's value of `reg`, while BASE stays the engine's. */
static int readable(struct exact *engine, const struct instruction *branch, int reg, uint64_t avoid)
{
	int copy;

	if (reg != BASE)
		return reg;
	copy = pmb_borrow(engine, branch->reads | avoid, EVERYTHING);
	put(engine, pmb_a64_member(engine, LOAD, copy, &engine->cpu.registers[BASE]));
	return copy;
}

/* Its own reach is too short, so it only chooses between two jumps: taken, it skips the first. */
static void translate_conditional(struct exact *engine, const struct instruction *branch)
{
	uint32_t word = branch->arch.word, distance_mask = bit(word, 25) ? 0x7ffe0 : 0xffffe0;
	struct exit *onward;

	if (branch->reads)
		word = (word & ~31U) | (uint32_t)readable(engine, branch, rd(word), 0);
	pmb_a64_copy(engine, branch, with_distance(word & ~distance_mask, 0, 2));
	onward = pmb_a64_exit(engine, EXIT_ONWARD, address_after(branch));
	onward->arch.sibling = pmb_a64_exit(engine, EXIT_TAKEN, branch->reference);
	onward->arch.sibling->arch.sibling = onward;
}

static void link_return(struct exact *engine, const struct instruction *branch)
{
	if (is_call(branch))
		pmb_a64_constant(engine, LR, address_after(branch));
}

/* The register in which an indirect branch's target will be, authenticated if it is signed. */
static int find_target(struct exact *engine, const struct instruction *branch)
{
	uint32_t word = branch->arch.word, authenticate = AUTHENTICATE | (word & WITH_KEY_B);
	bool is_signed = bit(word, 11), returns = branch->kind == INSTRUCTION_RETURN;
	int source = readable(engine, branch, is_signed && returns ? LR : rn(word), 0);
	int target, modifier;

	if (!is_signed && (source != LR || !is_call(branch)))
		return source;
	target = pmb_borrow(engine, branch->reads | general(source), EVERYTHING);
	put(engine, with_registers(OR, target, ZR, source));
	if (!is_signed)
		return target;
	modifier = readable(engine, branch, rd(word), general(target));
	pmb_point_add(engine, branch->address);
	put(engine, with_registers(authenticate | (returns || bit(word, 24) ? 0 : WITH_ZERO),
				   target, modifier, 0));
	return target;
}

static void translate_indirect(struct exact *engine, const struct instruction *branch)
{
	int target = find_target(engine, branch);
	int spare = pmb_borrow(engine, general(target), EVERYTHING);
	uint8_t *stub = engine->cold.at;
	struct exit *exit;

	link_return(engine, branch);
	pmb_a64_put_in(engine, &engine->cold,
		       pmb_a64_member(engine, STORE, target, &engine->cpu.registers[ARCH_TARGET]));
	exit = pmb_exit_new(engine, EXIT_INDIRECT, 0);
	exit->stub = stub;
	exit->arch = (struct arch_exit){ .patch = engine->hot.at,
					 .target = (uint8_t)target,
					 .spare = (uint8_t)spare };
	put(engine, pmb_a64_jump(engine->hot.at, stub));
}

static void translate_syscall(struct exact *engine, const struct instruction *instruction)
{
	uint64_t after = address_after(instruction);

	pmb_a64_exit(engine, EXIT_SYSCALL, instruction->address);
	pmb_a64_copy(engine, instruction, instruction->arch.word);
	pmb_point_add(engine, after);
	pmb_a64_exit(engine, EXIT_SYSCALLED, after);
	pmb_a64_exit(engine, EXIT_ONWARD, after);
}

static void translate_last(struct exact *engine, const struct instruction *instruction)
{
	pmb_a64_reclaim(engine);
	pmb_release(engine, instruction->reads);
	switch (instruction->kind) {
	case INSTRUCTION_CALL:
	case INSTRUCTION_JUMP:
		link_return(engine, instruction);
		pmb_a64_exit(engine, EXIT_TAKEN, instruction->reference);
		break;
	case INSTRUCTION_CONDITIONAL_JUMP:
		translate_conditional(engine, instruction);
		break;
	case INSTRUCTION_SYSCALL:
		translate_syscall(engine, instruction);
		break;
	default:
		translate_indirect(engine, instruction);
	}
}

void pmb_arch_translate(struct exact *engine, struct instruction *instruction)
{
	if (is_branch(instruction) || instruction->kind == INSTRUCTION_SYSCALL) {
		translate_last(engine, instruction);
		return;
	}
	pmb_a64_prepare(engine, instruction->reads, instruction->writes);
	if (pmb_feed_wants(engine, instruction))
		pmb_a64_record(engine, instruction);
	switch (instruction->arch.role) {
	case ROLE_ADDRESS:
		if (instruction->writes)
			pmb_a64_constant(engine, rd(instruction->arch.word),
					 instruction->reference);
		engine->carry.held &= ~(uint32_t)instruction->kills;
		break;
	case ROLE_LITERAL:
		translate_literal(engine, instruction);
		break;
	case ROLE_LOAD_EXCLUSIVE:
		pmb_a64_load_exclusive(engine, instruction);
		break;
	case ROLE_STORE_EXCLUSIVE:
		pmb_a64_store_exclusive(engine, instruction);
		break;
	default:
		/* Translated code is not guarded, so it needs no bti. */
		if (instruction->kind != INSTRUCTION_NOP)
			pmb_a64_copy(engine, instruction, instruction->arch.word);
	}
}

void pmb_arch_countdown(struct exact *engine, const struct instruction *instruction)
{
	int left;

	pmb_a64_reclaim(engine);
	left = pmb_borrow(engine, 0, EVERYTHING);
	put(engine, pmb_a64_member(engine, LOAD, left, &engine->marks_left));
	pmb_a64_add(engine, left, left, -1);
	put(engine, pmb_a64_member(engine, STORE, left, &engine->marks_left));
	put(engine, with_distance(BRANCH_IF_NONZERO, left, 2));
	pmb_a64_exit(engine, EXIT_MARK, instruction->address);
	pmb_a64_exit(engine, EXIT_ONWARD, address_after(instruction));
}

void pmb_arch_leave(struct exact *engine, enum exit_kind kind, uint64_t address)
{
	pmb_a64_reclaim(engine);
	pmb_a64_exit(engine, kind, address);
}
