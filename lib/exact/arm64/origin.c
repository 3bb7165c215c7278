/*
 * Where an access goes, as far as the verdicts care: to the frame, a table or a fixed address.
 * A fixed address takes two instructions or more, and compilers move the first out of loops, so
 * the code around is read in the order of its addresses. Translation never relies on the answer.
 */
#include "exact/arm64/word.h"

#define REACH_BYTES (64 * WORD_BYTES)
#define STEPS_MAX 3

struct window {
	uint64_t low, high;
};

static struct instruction described(uint64_t address)
{
	struct instruction instruction = { .address = address };

	pmb_a64_describe(&instruction);
	if (is_call(&instruction))
		instruction.writes |= ARCH_CALLER_SAVED;
	return instruction;
}

static bool adds_offset(uint32_t word)
{
	return matches(word, 0xffc00000, 0x91000000) && rn(word) != SP;
}

/* No loop that begins after `set` changes the register and then comes back to `use`. */
static bool stays(const struct window *window, int reg, uint64_t set, uint64_t use)
{
	bool changed = false;

	for (uint64_t address = use; address < window->high; address += WORD_BYTES) {
		struct instruction next = described(address);

		changed |= (next.writes & general(reg)) != 0;
		if (next.kind == INSTRUCTION_RETURN)
			break;
		if (changed && is_branch(&next) && next.reference > set && next.reference <= use)
			return false;
	}
	return true;
}

/* The fixed address that a register holds at `use`, or 0. */
static uint64_t value_at(const struct window *window, int reg, uint64_t use, int steps)
{
	for (uint64_t address = use - WORD_BYTES; steps && address >= window->low;
	     address -= WORD_BYTES) {
		struct instruction set = described(address);
		uint32_t word = set.arch.word;
		uint64_t value = 0;

		if (set.kind == INSTRUCTION_RETURN)
			break;
		if (!(set.writes & general(reg)))
			continue;
		if (set.arch.role == ROLE_ADDRESS)
			value = set.reference;
		else if (adds_offset(word) &&
			 (value = value_at(window, rn(word), address, steps - 1)))
			value += bits(word, 21, 10);
		else if (matches(word, 0xffe0ffe0, 0xaa0003e0)) /* mov */
			value = value_at(window, rm(word), address, steps - 1);
		return value && stays(window, reg, address, use) ? value : 0;
	}
	return 0;
}

static uint64_t fixed_value(const struct instruction *instruction, size_t available, int reg,
			    int steps)
{
	uint64_t address = instruction->address, before = REACH_BYTES;
	struct window window;

	if (!instruction->object)
		return 0;
	while (before && !pmb_object_holds(instruction->object, address - before, before))
		before -= WORD_BYTES;
	window = (struct window){ address - before, address + PMB_MIN(available, REACH_BYTES) };
	return value_at(&window, reg, address, steps);
}

static void find_access(struct instruction *instruction, size_t available)
{
	const struct operand *memory = &instruction->arch.memory;
	uint64_t base;

	if (memory->index != NO_REGISTER) {
		instruction->flags |= INSTRUCTION_INDEXED;
	} else if (memory->base == SP || memory->base == FP) {
		instruction->flags |= INSTRUCTION_STACK;
		instruction->traits |= memory->base == FP ? TRAIT_FRAME : 0;
	} else if (memory->base != NO_REGISTER &&
		   (base = fixed_value(instruction, available, memory->base, STEPS_MAX))) {
		instruction->flags |= INSTRUCTION_FIXED;
		instruction->reference = base + (uint64_t)(int64_t)memory->displacement;
	}
}

void pmb_a64_find_origin(struct instruction *instruction, size_t available)
{
	uint32_t word = instruction->arch.word;
	uint64_t page;

	if (instruction->read_bytes || instruction->written_bytes) {
		find_access(instruction, available);
	} else if (adds_offset(word) && (page = fixed_value(instruction, available, rn(word), 1))) {
		instruction->kind = INSTRUCTION_CONSTANT;
		instruction->reference = page + bits(word, 21, 10);
	}
}
