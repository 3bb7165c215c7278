/*
 * How a short body's addresses behave from one iteration to the next. It tells a result that is
 * added up in one place from data that are walked through.
 */
#include "exact/engine.h"

#define SHORT_BODY 128

struct ran {
	struct instruction *instructions[SHORT_BODY];
	size_t count;
	bool has_statement; /* That of PMBENCH_LOOP_WITH, which sets registers unseen. */
	uint64_t stepped;   /* Registers that are computed from themselves. */
	uint64_t replaced;  /* Those that are set anew. */
	uint64_t varied;    /* Those that are set to anything but a constant. */
};

static bool list_short_body(const struct exact *engine, struct ran *ran)
{
	for (size_t site = 0; site < engine->instruction_count; site++) {
		struct instruction *one = engine->instructions[site];

		ran->has_statement |= (one->traits & TRAIT_END_MARK) != 0;
		if (!one->count || (one->flags & INSTRUCTION_HARNESS))
			continue;
		if (ran->count == SHORT_BODY)
			return false;
		ran->instructions[ran->count++] = one;
		ran->stepped |= one->writes & one->reads;
		ran->varied |= one->kind == INSTRUCTION_CONSTANT ? 0 : one->writes;
		if (one->kind == INSTRUCTION_CONSTANT || one->read_bytes)
			ran->replaced |= one->writes & ~one->reads;
	}
	return true;
}

/* The one register that its data's address comes from, as a set; or 0. */
static uint64_t pointer_of(const struct instruction *instruction)
{
	const uint8_t other = INSTRUCTION_STACK | INSTRUCTION_FIXED | INSTRUCTION_INDEXED;
	uint8_t base = instruction->arch.memory.base;

	if (!(instruction->read_bytes || instruction->written_bytes) ||
	    (instruction->flags & other) || instruction->kind == INSTRUCTION_REP)
		return 0;
	return base < ARCH_REGISTERS ? REGISTER_BIT(base) : 0;
}

static bool is_written_back(const struct ran *ran, const struct instruction *load)
{
	for (size_t i = 0; i < ran->count; i++) {
		const struct instruction *store = ran->instructions[i];

		if (store->written_bytes && pointer_of(store) == pointer_of(load) &&
		    store->arch.memory.displacement == load->arch.memory.displacement)
			return true;
	}
	return false;
}

void pmb_habits_find(struct exact *engine)
{
	struct ran ran = { 0 };
	bool is_short = list_short_body(engine, &ran);

	for (size_t i = 0; i < ran.count; i++) {
		struct instruction *one = ran.instructions[i];
		uint64_t pointer = is_short ? pointer_of(one) : 0;

		one->flags &= (uint8_t) ~(INSTRUCTION_WALKS | INSTRUCTION_TOTAL);
		if (pointer & ran.stepped & ~ran.replaced || (pointer && ran.has_statement))
			one->flags |= INSTRUCTION_WALKS;
		else if (pointer & ~ran.varied && one->read_bytes && is_written_back(&ran, one))
			one->flags |= INSTRUCTION_TOTAL;
	}
}
