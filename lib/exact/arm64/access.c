/* Decoding loads and stores, other than those of SVE. */
#include "exact/arm64/word.h"

#define VECTOR_BYTES 16

static void moves(struct instruction *instruction, bool loads, uint32_t bytes)
{
	instruction->kind = INSTRUCTION_MOVE;
	*(loads ? &instruction->read_bytes : &instruction->written_bytes) = (uint16_t)bytes;
}

static void exchanges(struct instruction *instruction, uint32_t bytes)
{
	instruction->read_bytes = instruction->written_bytes = (uint16_t)bytes;
}

static void transfers(struct instruction *instruction, bool loads, int reg)
{
	if (loads)
		replaces(instruction, reg);
	else
		instruction->reads |= general(reg);
}

static void writes_back(struct instruction *instruction, uint32_t word)
{
	instruction->writes |= REGISTER_BIT(rn(word));
}

/* It can be copied and counted, but what it touches is not known. */
static void describe_unknown(struct instruction *instruction, uint32_t word)
{
	changes(instruction,
		general(rd(word)) | general(rn(word)) | general(ra(word)) | general(rm(word)));
	instruction->arch.form = FORM_UNKNOWN;
}

static void describe_literal(struct instruction *instruction, uint32_t word)
{
	uint32_t size = bits(word, 31, 30);

	instruction->arch.role = ROLE_LITERAL;
	instruction->arch.memory.base = NO_REGISTER;
	instruction->reference = relative(instruction, 23, 5);
	instruction->reads = 0;
	if (size == 3) { /* prfm */
		instruction->arch.form = FORM_NONE;
		instruction->traits |= bit(word, 26) ? TRAIT_REFUSED : 0;
		return;
	}
	instruction->flags |= INSTRUCTION_FIXED;
	moves(instruction, true, bit(word, 26) ? 4U << size : 4U << (size & 1));
	if (!bit(word, 26))
		replaces(instruction, rd(word));
	else if (instruction->read_bytes == VECTOR_BYTES)
		instruction->vector_bits = 8 * VECTOR_BYTES;
}

/* Exclusive and ordered accesses, and compare-and-swap. */
static void describe_exclusive(struct instruction *instruction, uint32_t word)
{
	bool loads = bit(word, 22), is_ordered = bit(word, 23), is_pair = bit(word, 21);
	uint32_t bytes = 1U << bits(word, 31, 30);

	if (is_pair && (is_ordered || !bit(word, 31))) {
		uint64_t span = is_ordered ? 1 : 3; /* casp takes two pairs of registers. */

		exchanges(instruction, is_ordered ? bytes : 8 * bytes);
		changes(instruction, span << rm(word) & ~(EVERYTHING << SP));
		instruction->reads |= span << rd(word) & ~(EVERYTHING << SP);
		return;
	}
	moves(instruction, loads, is_pair ? 2 * bytes : bytes);
	transfers(instruction, loads, rd(word));
	if (is_pair)
		transfers(instruction, loads, ra(word));
	if (is_ordered)
		return;
	instruction->arch.role = loads ? ROLE_LOAD_EXCLUSIVE : ROLE_STORE_EXCLUSIVE;
	if (!loads)
		replaces(instruction, rm(word));
}

static void describe_pair(struct instruction *instruction, uint32_t word)
{
	uint32_t size = bits(word, 31, 30), indexing = bits(word, 24, 23);
	uint32_t bytes = bit(word, 26) ? 4U << size : 4U << (size >> 1);
	bool loads = bit(word, 22);

	if (size == 3 || (size == 1 && !bit(word, 26) && !loads)) {
		describe_unknown(instruction, word);
		return;
	}
	moves(instruction, loads, 2 * bytes);
	if (indexing != 1)
		instruction->arch.memory.displacement = signed_bits(word, 21, 15) * (int32_t)bytes;
	if (indexing & 1)
		writes_back(instruction, word);
	if (!indexing && !loads)
		instruction->arch.form = FORM_STREAMED;
	if (bytes == VECTOR_BYTES)
		instruction->vector_bits = 8 * VECTOR_BYTES;
	if (!bit(word, 26)) {
		transfers(instruction, loads, rd(word));
		transfers(instruction, loads, ra(word));
	}
}

static void describe_atomic(struct instruction *instruction, uint32_t word)
{
	uint32_t bytes = 1U << bits(word, 31, 30), operation = bits(word, 15, 12);

	if (bit(word, 26) || (operation > 8 && operation != 12)) {
		/* Among these are some that move eight registers at once. */
		instruction->traits |= TRAIT_REFUSED;
		return;
	}
	replaces(instruction, rd(word));
	instruction->reads |= general(rm(word));
	if (operation == 12) /* ldapr */
		moves(instruction, true, bytes);
	else
		exchanges(instruction, bytes);
}

/* The value in a slot of the frame may be the loop's counter. */
static void describe_slot(struct instruction *instruction, uint32_t word, bool loads)
{
	const struct operand *memory = &instruction->arch.memory;
	int32_t slot = PLACE_SLOT(memory->displacement, memory->base == FP);
	int32_t reg = rd(word) == ZR ? PLACE_NONE : PLACE_REGISTER(rd(word));

	if ((memory->base == SP || memory->base == FP) && memory->index == NO_REGISTER &&
	    !(instruction->writes & REGISTER_BIT(memory->base)))
		passes(instruction, loads ? slot : reg, loads ? reg : slot,
		       bits(word, 31, 30) == 3 && reg != PLACE_NONE);
}

static void describe_addressing(struct instruction *instruction, uint32_t word, uint32_t shift)
{
	struct operand *memory = &instruction->arch.memory;

	if (bit(word, 24)) {
		memory->displacement = (int32_t)(bits(word, 21, 10) << shift);
	} else if (bit(word, 21)) {
		memory->index = rm(word);
		memory->extension = (uint8_t)bits(word, 15, 13);
		memory->shift = bit(word, 12) ? (uint8_t)shift : 0;
		instruction->reads |= general(rm(word));
	} else {
		if (bits(word, 11, 10) != 1)
			memory->displacement = signed_bits(word, 20, 12);
		if (bit(word, 10))
			writes_back(instruction, word);
	}
}

static void describe_single(struct instruction *instruction, uint32_t word)
{
	uint32_t operation = bits(word, 23, 22), shift = bits(word, 31, 30);
	bool is_vector = bit(word, 26), loads = is_vector ? operation & 1 : operation != 0;

	if (is_vector && operation >= 2) {
		shift = 4;
		instruction->vector_bits = 8 * VECTOR_BYTES;
	}
	describe_addressing(instruction, word, shift);
	if (shift == 3 && operation >= 2) { /* prfm, and rprfm, which names a register in Rm too. */
		instruction->arch.form = FORM_NONE;
		return;
	}
	moves(instruction, loads, 1U << shift);
	if (!is_vector) {
		transfers(instruction, loads, rd(word));
		describe_slot(instruction, word, loads);
	}
}

/* ld1 to ld4 and st1 to st4: whole registers, or one lane of each. */
static void describe_structures(struct instruction *instruction, uint32_t word)
{
	static const uint8_t registers[16] = { 4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2 };
	uint32_t width = bit(word, 30) ? VECTOR_BYTES : VECTOR_BYTES / 2;
	uint32_t bytes = registers[bits(word, 15, 12)] * width, scale = bits(word, 15, 14);

	if (bit(word, 24)) {
		uint32_t shift =
			scale == 3 ? bits(word, 11, 10) : scale + (scale == 2 && bit(word, 10));

		bytes = (2 * bits(word, 13, 13) + bits(word, 21, 21) + 1) << shift;
	}
	moves(instruction, bit(word, 22), bytes);
	if (!bit(word, 24) || scale == 3)
		instruction->vector_bits = (uint16_t)(8 * width);
	if (bit(word, 23)) {
		writes_back(instruction, word);
		instruction->reads |= general(rm(word));
	}
	if (!bytes)
		describe_unknown(instruction, word);
}

void pmb_a64_describe_access(struct instruction *instruction, uint32_t word)
{
	instruction->arch.memory = (struct operand){ .base = rn(word), .index = NO_REGISTER };
	instruction->arch.form = FORM_PLAIN;
	instruction->reads = general(rn(word));
	if (matches(word, 0x3b000000, 0x18000000))
		describe_literal(instruction, word);
	else if (matches(word, 0x3f000000, 0x08000000))
		describe_exclusive(instruction, word);
	else if (matches(word, 0x38000000, 0x28000000))
		describe_pair(instruction, word);
	else if (matches(word, 0x3b200c00, 0x38200000))
		describe_atomic(instruction, word);
	else if (matches(word, 0x3b200400, 0x38200400) || /* ldraa and ldrab */
		 matches(word, 0xff200000, 0xd9200000) || /* Memory tags. */
		 matches(word, 0x3b200c00, 0x19000800))	  /* Further forms of ldapr and stlr. */
		describe_unknown(instruction, word);
	else if (matches(word, 0x38000000, 0x38000000))
		describe_single(instruction, word);
	else if (matches(word, 0x3f200c00, 0x19000000)) /* ldapur and stlur are laid out as ldur. */
		describe_single(instruction, word & ~(1U << 24));
	else if (matches(word, 0xbe000000, 0x0c000000))
		describe_structures(instruction, word);
	else /* Above all cpy and set, whose three parts the kernel expects side by side. */
		instruction->traits |= TRAIT_REFUSED;
}
