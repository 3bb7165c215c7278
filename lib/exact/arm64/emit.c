#include <string.h>

#include "exact/arm64/emit.h"

#define ADDRESS_OF_PAGE 0x90000000U
#define PAGES_REACHED ((int64_t)1 << 20)
#define NEGATED (1U << 30)
#define SHIFTED_BY_12 (1U << 22)

static void write_word(const struct exact *engine, const uint8_t *code, uint32_t word)
{
	memcpy((void *)((uintptr_t)code + (uintptr_t)engine->write_offset), &word, sizeof(word));
}

void pmb_a64_put_in(const struct exact *engine, struct zone *zone, uint32_t word)
{
	write_word(engine, zone->at, word);
	zone->at += WORD_BYTES;
}

/* Data caches go by physical address, so the view that runs serves for both. */
void pmb_arch_publish(const struct exact *engine, const uint8_t *start, const uint8_t *end)
{
	(void)engine;
	if (start < end)
		__builtin___clear_cache((char *)start, (char *)end);
}

void pmb_a64_patch(const struct exact *engine, uint8_t *code, uint32_t word)
{
	if (memcmp(code, &word, sizeof(word)) == 0)
		return;
	write_word(engine, code, word);
	pmb_arch_publish(engine, code, code + WORD_BYTES);
}

uint32_t pmb_a64_jump(const uint8_t *from, const uint8_t *to)
{
	return BRANCH | bits((uint32_t)words_between(from, to), 25, 0);
}

static bool is_lent(const struct exact *engine)
{
	return (engine->carry.held & BASE_LENT) != 0;
}

uint32_t pmb_a64_member(const struct exact *engine, uint32_t opcode, int reg, const void *member)
{
	uint32_t words = (uint32_t)(((uintptr_t)member - (uintptr_t)engine) / sizeof(uint64_t));

	return with_registers(opcode, reg, is_lent(engine) ? engine->cpu.stand_in : BASE, 0) |
	       words << 10;
}

void pmb_a64_add(struct exact *engine, int sum, int reg, int32_t number)
{
	uint32_t opcode = number < 0 ? ADD_NUMBER | NEGATED : ADD_NUMBER;
	uint32_t size = (uint32_t)(number < 0 ? -number : number);

	if (size >> 12) {
		put(engine, with_registers(opcode | SHIFTED_BY_12, sum, reg, 0) | size >> 12 << 10);
		reg = sum;
	}
	if (bits(size, 11, 0) || reg != sum)
		put(engine, with_registers(opcode, sum, reg, 0) | bits(size, 11, 0) << 10);
}

void pmb_a64_constant(struct exact *engine, int reg, uint64_t value)
{
	int64_t pages = (int64_t)(value >> 12) - (int64_t)((uintptr_t)engine->hot.at >> 12);
	uint32_t opcode = MOVE_ZERO;

	if (value >> 32 && pages >= -PAGES_REACHED && pages < PAGES_REACHED) {
		put(engine, ADDRESS_OF_PAGE | bits((uint32_t)pages, 1, 0) << 29 |
				    bits((uint32_t)pages, 20, 2) << 5 | (uint32_t)reg);
		pmb_a64_add(engine, reg, reg, (int32_t)(value & 0xfff));
		return;
	}
	for (uint32_t part = 0; part < 4; part++) {
		uint32_t half = (uint16_t)(value >> 16 * part);

		if (half || (!value && !part)) {
			put(engine, opcode | part << 21 | half << 5 | (uint32_t)reg);
			opcode = MOVE_KEEP;
		}
	}
}

struct exit *pmb_a64_exit(struct exact *engine, enum exit_kind kind, uint64_t address)
{
	struct exit *exit = pmb_exit_new(engine, kind, address);

	exit->arch.patch = engine->hot.at;
	put(engine, pmb_a64_jump(engine->hot.at, exit->stub));
	exit->resume = engine->hot.at;
	return exit;
}

void pmb_arch_spill(struct exact *engine, int reg)
{
	put(engine, pmb_a64_member(engine, STORE, reg, &engine->cpu.spills[reg]));
}

void pmb_arch_reload(struct exact *engine, int reg)
{
	put(engine, pmb_a64_member(engine, LOAD, reg, &engine->cpu.spills[reg]));
}

int pmb_a64_borrow(struct exact *engine, uint64_t avoid, uint64_t live)
{
	return pmb_borrow(engine, avoid | (is_lent(engine) ? general(engine->cpu.stand_in) : 0),
			  live);
}

void pmb_a64_reclaim(struct exact *engine)
{
	if (!is_lent(engine))
		return;
	put(engine, pmb_a64_member(engine, STORE, BASE, &engine->cpu.registers[BASE]));
	put(engine, with_registers(OR, BASE, ZR, engine->cpu.stand_in));
	engine->carry.held &= ~BASE_LENT;
}

/* Lending BASE spares knowing which fields of an instruction name it. */
void pmb_a64_prepare(struct exact *engine, uint64_t reads, uint64_t writes)
{
	uint64_t uses = reads | writes;

	if (is_lent(engine) && (uses & general(engine->cpu.stand_in)))
		pmb_a64_reclaim(engine);
	pmb_release(engine, reads & ~(uint64_t)BASE_LENT);
	if (is_lent(engine) || !(uses & general(BASE)))
		return;
	engine->cpu.stand_in = pmb_borrow(engine, uses, EVERYTHING);
	put(engine, with_registers(OR, engine->cpu.stand_in, ZR, BASE));
	engine->carry.held |= BASE_LENT;
	put(engine, pmb_a64_member(engine, LOAD, BASE, &engine->cpu.registers[BASE]));
}

void pmb_a64_copy(struct exact *engine, const struct instruction *instruction, uint32_t word)
{
	pmb_point_add(engine, instruction->address);
	put(engine, word);
	engine->carry.held &= ~(uint32_t)instruction->kills;
}
