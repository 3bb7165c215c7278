/* Decoding the Scalable Vector Extension. Sizes here are logarithms of bytes, as they are coded. */
#include <sys/auxv.h>

#include "exact/arm64/word.h"

#define WORD_LANES 2
#define DOUBLE_LANES 3

uint16_t pmb_a64_vector_bytes(void)
{
	register uint64_t bytes __asm__("x0") = 0;

	if (getauxval(AT_HWCAP) & HWCAP_SVE)
		__asm__ __volatile__(".inst 0x04bf5020" : "=r"(bytes)); /* rdvl x0, #1 */
	return (uint16_t)bytes;
}

static void set_lanes(struct arch_instruction *arch, enum access_form form, uint32_t lane_size,
		      uint32_t element_bytes)
{
	arch->form = (uint8_t)form;
	arch->lane_bytes = (uint8_t)(1 << lane_size);
	arch->lanes = arch->vector_bytes >> lane_size;
	arch->element_bytes = (uint8_t)element_bytes;
}

/* One field gives both sizes of a load: those that extend the sign count down from the top. */
static uint32_t set_load_type(struct arch_instruction *arch, enum access_form form, uint32_t high,
			      uint32_t low)
{
	uint32_t size = low >= high ? high : 3 - high;

	set_lanes(arch, form, low >= high ? low : 3 - low, 1U << size);
	return size;
}

/* The offset is a register that counts elements, or a number that counts whole accesses. */
static void set_offset(struct arch_instruction *arch, bool is_number, uint32_t size)
{
	if (is_number) {
		arch->memory.displacement =
			signed_bits(arch->word, 19, 16) * arch->lanes * arch->element_bytes;
		return;
	}
	arch->memory.index = rm(arch->word);
	arch->memory.shift = (uint8_t)size;
}

/* Two to four registers, interleaved; or one, not to be kept in the cache. */
static void describe_structures(struct arch_instruction *arch, uint32_t word, bool is_number)
{
	uint32_t size = bits(word, 24, 23);

	set_lanes(arch, FORM_PREDICATED, size, (bits(word, 22, 21) + 1) << size);
	set_offset(arch, is_number, size);
}

/* ldr and str, of a vector or a predicate. */
static void describe_whole(struct arch_instruction *arch, uint32_t word)
{
	set_lanes(arch, FORM_PLAIN, bit(word, 14) ? 0 : 3, 1);
	arch->memory.displacement =
		(signed_bits(word, 21, 16) * 8 + (int32_t)bits(word, 12, 10)) * arch->lanes;
}

static void describe_contiguous_load(struct arch_instruction *arch, uint32_t word)
{
	uint32_t operation = bits(word, 15, 13), size = bits(word, 24, 23);
	bool is_number = operation == 1 || operation == 5 || operation == 7;

	if (operation == 2 || operation == 3 || operation == 5) {
		set_offset(arch, is_number,
			   set_load_type(arch, FORM_PREDICATED, size, bits(word, 22, 21)));
	} else if (is_number && bit(word, 20)) {
		arch->form = FORM_UNKNOWN;
	} else if (operation >= 6) {
		describe_structures(arch, word, is_number);
	} else if (operation <= 1 && !bit(word, 22)) { /* 16 or 32 bytes, repeated. */
		set_lanes(arch, FORM_PREDICATED, size, 1U << size);
		arch->lanes = (uint16_t)PMB_MIN(arch->lanes, (bit(word, 21) ? 32 : 16) >> size);
		set_offset(arch, is_number, size);
	}
}

/* A scalar base and a vector of offsets. */
static void set_offsets(struct arch_instruction *arch, uint32_t lane_size, enum extension extension)
{
	uint32_t size = bits(arch->word, 24, 23);

	set_lanes(arch, FORM_GATHER, lane_size, 1U << size);
	arch->memory.index = rm(arch->word);
	arch->memory.extension = (uint8_t)extension;
	arch->memory.shift = bit(arch->word, 21) ? (uint8_t)size : 0;
}

/* A vector of addresses, and an offset that is a number or a register. */
static void set_addresses(struct arch_instruction *arch, uint32_t lane_size, bool is_number)
{
	uint32_t size = bits(arch->word, 24, 23);
	uint8_t offset = rm(arch->word);

	set_lanes(arch, FORM_GATHER, lane_size, 1U << size);
	arch->memory.base = is_number || offset == ZR ? NO_REGISTER : offset;
	arch->memory.displacement = is_number ? offset << size : 0;
	arch->memory.index = rn(arch->word);
	arch->memory.extension = lane_size == WORD_LANES ? EXTEND_UNSIGNED_WORD : EXTEND_NOTHING;
}

static enum extension word_extension(bool is_signed)
{
	return is_signed ? EXTEND_SIGNED_WORD : EXTEND_UNSIGNED_WORD;
}

static bool is_prefetch(uint32_t word)
{
	return matches(word, 0xbfa08000, 0x84200000) || matches(word, 0xffe08000, 0xc4608000) ||
	       matches(word, 0xffc08000, 0x85c00000) || matches(word, 0xfe60e000, 0x8400c000) ||
	       matches(word, 0xbe60e000, 0x8400e000);
}

static void describe_gather(struct arch_instruction *arch, uint32_t word)
{
	uint32_t lane_size = bit(word, 30) ? DOUBLE_LANES : WORD_LANES;

	if (is_prefetch(word)) {
		arch->form = FORM_NONE;
	} else if (matches(word, 0xffc0a000, 0x85800000)) {
		describe_whole(arch, word);
	} else if (!bit(word, 15)) {
		set_offsets(arch, lane_size, word_extension(bit(word, 22)));
	} else if (bit(word, 22) && lane_size == DOUBLE_LANES) {
		set_offsets(arch, lane_size, EXTEND_NOTHING);
	} else if (bit(word, 22)) {
		uint32_t size = set_load_type(arch, FORM_REPLICATED, bits(word, 24, 23),
					      bits(word, 14, 13));

		arch->memory.displacement = (int32_t)(bits(word, 21, 16) << size);
	} else if (bit(word, 21) || lane_size == WORD_LANES || !bit(word, 13)) {
		set_addresses(arch, lane_size, bit(word, 21));
	}
}

static void describe_store(struct arch_instruction *arch, uint32_t word)
{
	uint32_t operation = bits(word, 15, 13), size = bits(word, 24, 23),
		 mode = bits(word, 22, 21);

	if (matches(word, 0xffc0a000, 0xe5800000)) {
		describe_whole(arch, word);
	} else if (operation == 3 || (operation == 7 && bit(word, 20))) {
		describe_structures(arch, word, operation == 7);
	} else if ((operation == 2 || operation == 7) && mode >= size) {
		set_lanes(arch, FORM_PREDICATED, mode, 1U << size);
		set_offset(arch, operation == 7, size);
	} else if (operation == 4 || operation == 6) {
		set_offsets(arch, mode >= 2 ? WORD_LANES : DOUBLE_LANES,
			    word_extension(bit(word, 14)));
	} else if (operation == 5 && mode < 2) {
		set_offsets(arch, DOUBLE_LANES, EXTEND_NOTHING);
	} else if (operation == 5) {
		set_addresses(arch, mode == 3 ? WORD_LANES : DOUBLE_LANES, true);
	} else if (operation == 1 && !(mode & 1)) {
		set_addresses(arch, mode ? WORD_LANES : DOUBLE_LANES, false);
	}
}

static void describe_memory(struct instruction *instruction, uint32_t word)
{
	struct arch_instruction *arch = &instruction->arch;
	bool stores = bits(word, 30, 29) == 3;

	arch->memory = (struct operand){ 0, rn(word), NO_REGISTER, EXTEND_NOTHING, 0 };
	arch->form = FORM_UNKNOWN;
	if (stores)
		describe_store(arch, word);
	else if (bits(word, 30, 29) == 1)
		describe_contiguous_load(arch, word);
	else
		describe_gather(arch, word);
	if (arch->form == FORM_NONE) {
		instruction->vector_bits = 0;
		return;
	}
	instruction->kind = INSTRUCTION_MOVE;
	*(stores ? &instruction->written_bytes : &instruction->read_bytes) =
		(uint16_t)(arch->element_bytes * (arch->form == FORM_REPLICATED ? 1 : arch->lanes));
}

/* addvl and rdvl; counting elements or active lanes; and taking the last active one. */
static bool writes_general(uint32_t word)
{
	return matches(word, 0xff20f000, 0x04205000) || matches(word, 0xff20e000, 0x0420e000) ||
	       matches(word, 0xff388000, 0x25208000) || matches(word, 0xff388800, 0x25288800) ||
	       matches(word, 0xff2ee000, 0x0520a000);
}

/* It works on predicates alone. */
static bool is_predicate_operation(uint32_t word)
{
	return matches(word, 0xff20c000, 0x25200000) || matches(word, 0xff204000, 0x25004000) ||
	       matches(word, 0xff20e000, 0x05204000) || matches(word, 0xff38f000, 0x25289000);
}

void pmb_a64_describe_sve(struct instruction *instruction, uint32_t word)
{
	bool is_scalar = writes_general(word);

	instruction->arch.vector_bytes = pmb_a64_vector_bytes();
	instruction->reads = general(rn(word)) | general(rm(word));
	if (!is_scalar && !is_predicate_operation(word))
		instruction->vector_bits = (uint16_t)(8 * instruction->arch.vector_bytes);
	if (bit(word, 31)) {
		describe_memory(instruction, word);
		return;
	}
	instruction->reads |= general(rd(word));
	if (matches(word, 0xff20c000, 0x25204000)) /* psel names one of w12 to w15. */
		instruction->reads |= general(12 + (int)bits(word, 17, 16));
	if (is_scalar)
		instruction->writes = general(rd(word));
	else if (bits(word, 31, 25) == 0x12) /* Comparisons, and predicates. */
		instruction->writes = ARCH_FLAGS;
}
