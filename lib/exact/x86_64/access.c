/* Which memory an instruction reads and writes. */
#include "exact/x86_64/decoded.h"

static uint8_t vector_number(ZydisRegister reg)
{
	return (uint8_t)((reg - ZYDIS_REGISTER_XMM0) % 32);
}

static struct operand operand_of(const struct instruction *instruction,
				 const struct decoded *decoded, const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	struct operand result = {
		.displacement = memory->disp.value,
		.base = general_register(memory->base),
		.index = general_register(memory->index),
		.shift = memory->scale ? (uint8_t)__builtin_ctz(memory->scale) : 0,
		.prefix = memory->segment == ZYDIS_REGISTER_FS	 ? FS_PREFIX
			  : memory->segment == ZYDIS_REGISTER_GS ? GS_PREFIX
								 : 0,
		.narrow = decoded->info.address_width == 32,
		.bytes = operand->size / 8,
	};

	if (memory->base == ZYDIS_REGISTER_RIP || memory->base == ZYDIS_REGISTER_EIP) {
		result.base = ABSOLUTE;
		result.displacement += (int64_t)address_after(instruction);
	}
	return result;
}

/* Where to rewrite it if its operand is out of reach. */
static void describe_relative(struct instruction *instruction, const ZydisDecodedInstruction *info)
{
	struct arch_instruction *arch = &instruction->arch;
	const ZydisDecodedInstructionRaw *raw = &info->raw;

	instruction->reference = (uint64_t)arch->memory.displacement;
	arch->relative_at = raw->modrm.offset;
	arch->is_lea = info->mnemonic == ZYDIS_MNEMONIC_LEA && info->operand_width == 64;
	if (info->attributes & ZYDIS_ATTRIB_HAS_REX) {
		arch->extension_at = raw->rex.offset;
		arch->extension = raw->rex.B;
	} else if (info->attributes & (ZYDIS_ATTRIB_HAS_XOP | ZYDIS_ATTRIB_HAS_EVEX) ||
		   (info->attributes & ZYDIS_ATTRIB_HAS_VEX && raw->vex.size == 3)) {
		/* The prefix's second byte has the bit, inverted. */
		arch->extension_at = raw->prefix_count + 1;
		arch->extension = ~instruction->code[arch->extension_at] & 0x20;
	}
}

/* These classes read all their memory whatever the mask, because they mix lanes. */
static bool ignores_mask(ZydisExceptionClass class)
{
	return class == ZYDIS_EXCEPTION_CLASS_E1NF || class == ZYDIS_EXCEPTION_CLASS_E2NF ||
	       class == ZYDIS_EXCEPTION_CLASS_E3NF || class == ZYDIS_EXCEPTION_CLASS_E4NF ||
	       class == ZYDIS_EXCEPTION_CLASS_E5NF || class == ZYDIS_EXCEPTION_CLASS_E6NF ||
	       class == ZYDIS_EXCEPTION_CLASS_E9NF || class == ZYDIS_EXCEPTION_CLASS_E10NF ||
	       class == ZYDIS_EXCEPTION_CLASS_E11NF;
}

static uint8_t mask_of(const struct decoded *decoded)
{
	const ZydisDecodedInstruction *info = &decoded->info;

	if (info->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
		return info->raw.evex.aaa;
	return (uint8_t)(VECTOR_MASK | (~info->raw.vex.vvvv & 15));
}

static enum access_form masked(struct arch_instruction *arch, const struct decoded *decoded,
			       const ZydisDecodedOperand *operand, enum access_form form)
{
	if (operand->element_size < 8)
		return FORM_UNKNOWN;
	arch->mask = mask_of(decoded);
	arch->element_bytes = (uint8_t)(operand->element_size / 8);
	arch->elements = (uint8_t)(operand->size / operand->element_size);
	return form;
}

static enum access_form gathered(struct arch_instruction *arch, const struct decoded *decoded,
				 const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstruction *info = &decoded->info;

	arch->mask = mask_of(decoded);
	arch->index_bytes = info->opcode & 1 ? 8 : 4;
	arch->element_bytes = (uint8_t)arch->memory.bytes;
	arch->elements = (uint8_t)(info->avx.vector_length / 8 /
				   PMB_MAX(arch->index_bytes, arch->element_bytes));
	arch->memory.index = vector_number(operand->mem.index);
	arch->memory.bytes = (uint16_t)(arch->elements * arch->element_bytes);
	return arch->memory.narrow ? FORM_UNKNOWN : FORM_GATHER;
}

static enum access_form form_by_name(const struct decoded *decoded)
{
	switch (decoded->info.mnemonic) {
	case ZYDIS_MNEMONIC_MOVNTI:
	case ZYDIS_MNEMONIC_MOVNTQ:
	case ZYDIS_MNEMONIC_MOVNTDQ:
	case ZYDIS_MNEMONIC_MOVNTPS:
	case ZYDIS_MNEMONIC_MOVNTPD:
	case ZYDIS_MNEMONIC_MOVNTSS:
	case ZYDIS_MNEMONIC_MOVNTSD:
	case ZYDIS_MNEMONIC_VMOVNTDQ:
	case ZYDIS_MNEMONIC_VMOVNTPS:
	case ZYDIS_MNEMONIC_VMOVNTPD:
	case ZYDIS_MNEMONIC_MOVDIRI:
		return FORM_STREAMED;
	case ZYDIS_MNEMONIC_CLFLUSH:
	case ZYDIS_MNEMONIC_CLFLUSHOPT:
		return FORM_FLUSH;
	case ZYDIS_MNEMONIC_CLWB:
	case ZYDIS_MNEMONIC_CLDEMOTE:
		return FORM_NONE;
	case ZYDIS_MNEMONIC_VMASKMOVPS:
	case ZYDIS_MNEMONIC_VMASKMOVPD:
	case ZYDIS_MNEMONIC_VPMASKMOVD:
	case ZYDIS_MNEMONIC_VPMASKMOVQ:
		return FORM_MASKED;
	case ZYDIS_MNEMONIC_BT:
	case ZYDIS_MNEMONIC_BTC:
	case ZYDIS_MNEMONIC_BTR:
	case ZYDIS_MNEMONIC_BTS:
		/* A bit number in a register may reach beyond the operand. */
		return decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER ? FORM_UNKNOWN
										: FORM_PLAIN;
	default:
		return FORM_PLAIN;
	}
}

static enum access_form written_form(struct arch_instruction *arch, const struct decoded *decoded,
				     const ZydisDecodedOperand *operand)
{
	const ZydisDecodedInstruction *info = &decoded->info;
	enum access_form form = form_by_name(decoded);

	if (info->meta.category == ZYDIS_CATEGORY_PREFETCH ||
	    info->meta.category == ZYDIS_CATEGORY_PREFETCHWT1 ||
	    info->meta.category == ZYDIS_CATEGORY_MPX)
		return FORM_NONE;
	if (arch->memory.prefix == GS_PREFIX || !arch->memory.bytes)
		return FORM_UNKNOWN;
	if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
		return gathered(arch, decoded, operand);
	if (form == FORM_MASKED)
		return masked(arch, decoded, operand, form);
	if (info->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX || !info->raw.evex.aaa ||
	    info->avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID ||
	    ignores_mask(info->meta.exception_class))
		return form;
	return masked(arch, decoded, operand,
		      info->meta.category == ZYDIS_CATEGORY_COMPRESS ||
				      info->meta.category == ZYDIS_CATEGORY_EXPAND
			      ? FORM_PACKED
			      : FORM_MASKED);
}

static void describe_written(struct instruction *instruction, const struct decoded *decoded,
			     const ZydisDecodedOperand *operand)
{
	struct arch_instruction *arch = &instruction->arch;
	struct operand *memory = &arch->memory;

	*memory = operand_of(instruction, decoded, operand);
	if (memory->base == ABSOLUTE)
		describe_relative(instruction, &decoded->info);
	if (operand->mem.type != ZYDIS_MEMOP_TYPE_AGEN)
		arch->form = (uint8_t)written_form(arch, decoded, operand);
	if (arch->form == FORM_NONE) {
		memory->bytes = 0;
		return;
	}
	if (memory->base == ABSOLUTE)
		instruction->flags |= INSTRUCTION_FIXED;
	if (operand->mem.index != ZYDIS_REGISTER_NONE) {
		instruction->flags |= INSTRUCTION_INDEXED;
		return;
	}
	if (memory->base == RSP || (memory->base == RBP && memory->displacement < 0))
		instruction->flags |= INSTRUCTION_STACK;
	if (memory->base == RBP)
		instruction->traits |= TRAIT_FRAME;
}

static void describe_implied(struct instruction *instruction, const struct decoded *decoded,
			     const ZydisDecodedOperand *operand)
{
	struct arch_instruction *arch = &instruction->arch;
	struct operand memory = operand_of(instruction, decoded, operand);
	bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
	ZydisMnemonic mnemonic = decoded->info.mnemonic;

	if (mnemonic == ZYDIS_MNEMONIC_LEAVE) {
		arch->memory = memory;
		arch->form = FORM_PLAIN;
		instruction->flags |= INSTRUCTION_STACK;
	} else if (memory.base == RSP && mnemonic != ZYDIS_MNEMONIC_ENTER) {
		if (arch->form != FORM_UNKNOWN)
			arch->form = writes ? FORM_PUSH : FORM_POP;
		arch->element_bytes = (uint8_t)memory.bytes;
		instruction->flags |= arch->memory.bytes ? 0 : INSTRUCTION_STACK;
	} else if (decoded->info.meta.category == ZYDIS_CATEGORY_STRINGOP) {
		arch->form = memory.prefix || memory.narrow || arch->form == FORM_UNKNOWN
				     ? FORM_UNKNOWN
				     : FORM_STRING;
		arch->element_bytes = (uint8_t)memory.bytes;
		/* Zydis leaves out that some of them step their pointers. */
		instruction->writes |= REGISTER_BIT(memory.base);
	} else if (mnemonic == ZYDIS_MNEMONIC_MASKMOVDQU ||
		   mnemonic == ZYDIS_MNEMONIC_VMASKMOVDQU || mnemonic == ZYDIS_MNEMONIC_MASKMOVQ) {
		arch->memory = memory;
		arch->form = FORM_STREAMED;
	} else {
		arch->form = FORM_UNKNOWN;
	}
}

void pmb_x86_describe_memory(struct instruction *instruction, const struct decoded *decoded)
{
	PMB_EACH(operand, decoded->operands, decoded->info.operand_count) {
		uint16_t bytes = operand->size / 8;

		if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
			continue;
		if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN) {
			describe_implied(instruction, decoded, operand);
		} else {
			describe_written(instruction, decoded, operand);
			bytes = instruction->arch.form == FORM_FLUSH
					? 0
					: instruction->arch.memory.bytes;
		}
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
			instruction->read_bytes += bytes;
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
			instruction->written_bytes += bytes;
	}
}
