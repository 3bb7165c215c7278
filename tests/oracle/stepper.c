#include <Zydis/Zydis.h>
#include <signal.h>

#include "base/error.h"
#include "stepper.h"

#define TRAP_FLAG 0x100
#define SYSCALL_BYTES 2

static struct stepper {
	struct digest *digest;
	uint64_t entry;
	bool has_entered;
	uint64_t address, rcx; /* Of the latest trap. */
	ZydisDecodedInstruction previous;
} stepper;

static uint64_t scramble(uint64_t value)
{
	value *= 0x9e3779b97f4a7c15;
	return (value ^ value >> 29) * 0xbf58476d1ce4e5b9;
}

static void add_instruction(struct digest *digest, uint64_t address, uint64_t count)
{
	digest->instructions += count;
	digest->addresses += count * scramble(address);
}

static void add_edge(struct digest *digest, uint64_t from, uint64_t to, uint64_t count)
{
	digest->jumps += count;
	digest->edges += count * scramble(scramble(from) + to);
}

static void arrive(uint64_t address)
{
	ZydisDecodedInstruction *previous = &stepper.previous;
	ZydisDecoder decoder;

	if (stepper.address && address != stepper.address + previous->length &&
	    previous->meta.category != ZYDIS_CATEGORY_RET)
		add_edge(stepper.digest, stepper.address, address, 1);
	add_instruction(stepper.digest, address, 1);
	stepper.address = address;
	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	ZydisDecoderDecodeInstruction(&decoder, NULL, (const void *)address,
				      ZYDIS_MAX_INSTRUCTION_LENGTH, previous);
}

static bool was_rep(void)
{
	return stepper.previous.meta.category == ZYDIS_CATEGORY_STRINGOP &&
	       (stepper.previous.attributes &
		(ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE));
}

static void on_trap(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	uint64_t address = (uint64_t)registers[REG_RIP], rcx = (uint64_t)registers[REG_RCX];
	uint64_t after_syscall = stepper.address + SYSCALL_BYTES;
	bool repeats = was_rep() && address == stepper.address;

	(void)number, (void)info;
	stepper.has_entered |= address == stepper.entry;
	if (!stepper.has_entered)
		return;
	if (was_rep())
		stepper.digest->rep_bytes +=
			(stepper.rcx - rcx) * (stepper.previous.operand_width / 8);
	stepper.rcx = rcx;
	if (stepper.previous.mnemonic == ZYDIS_MNEMONIC_SYSCALL) {
		/* The trap after a system call may come one instruction late. */
		stepper.digest->syscalls++;
		if (address != after_syscall)
			arrive(after_syscall);
	}
	if (is_span_code(address))
		registers[REG_EFL] &= ~TRAP_FLAG;
	else if (!repeats)
		arrive(address);
}

static void start_stepping(stretch_fn stretch)
{
	const struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };

	stepper.entry = (uintptr_t)stretch;
	sigaction(SIGTRAP, &action, NULL);
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
}

static void digest_tally(const struct tally *tally, struct digest *digest)
{
	PMB_EACH(instruction, tally->instructions, tally->instruction_count) {
		if (!is_span_code(instruction->address))
			add_instruction(digest, instruction->address, instruction->count);
	}
	PMB_EACH(edge, tally->edges, tally->edge_count) {
		const struct tally_instruction *from = &tally->instructions[edge->from];
		uint64_t to = tally->instructions[edge->to].address;

		if (!is_span_code(from->address) && to != from->address + from->length)
			add_edge(digest, from->address, to, edge->count);
	}
	digest->rep_bytes = tally->totals.work[WORK_REP_BYTES];
	digest->syscalls = tally->totals.work[WORK_SYSCALLS];
}

const char *digest_stretch(struct exact *engine, stretch_fn stretch, struct digest *digest)
{
	struct arena arena = { 0 };
	struct tally tally;
	int error;

	*digest = (struct digest){ 0 };
	stepper = (struct stepper){ .digest = digest };
	if (engine)
		pmb_exact_reset(engine);
	digest->result = run_span(engine, stretch, engine ? NULL : start_stepping);
	if (!engine || pmb_exact_declined(engine))
		return engine ? pmb_exact_declined(engine) : NULL;
	error = pmb_exact_tally(engine, &tally, &arena);
	if (!error)
		digest_tally(&tally, digest);
	pmb_arena_free(&arena);
	return error ? pmb_error() : NULL;
}
