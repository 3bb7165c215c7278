/*
 * Code that the compiler moved out of the measured loop lies before the loop in its function, and
 * still carries the line that it came from. Constants and addresses are moved out of every honest
 * loop too, so only a whole call counts: a real one, or an inlined one of which nothing ran.
 */
#include <stdlib.h>
#include <string.h>

#include "profile/binary.h"
#include "profile/flow.h"
#include "profile/unwind.h"

/* Beside a longer body, what fits before the loop is not worth reading DWARF for. */
#define BODY_INSTRUCTIONS_MAX 100
#define SEARCH_BYTES 512
/* Less than this is an accessor or a constant. */
#define HOISTED_BYTES_MIN 12

/* What ran in the loop, of the benchmark's own function. */
struct body {
	const struct scope *function;
	const struct scope *scopes[BODY_INSTRUCTIONS_MAX];
	size_t scope_count;
	unsigned int first_line, last_line;
	uint64_t start; /* With the branches that were never taken. */
};

/* The line of the benchmark's function that a place in it comes from, or 0. */
static unsigned int own_line(const struct body *body, const struct source_place *place)
{
	const struct scope *scope = place->scope;

	if (scope == body->function)
		return place->line;
	while (scope && scope->caller != body->function)
		scope = scope->caller;
	return scope ? scope->call_line : 0;
}

static bool ran_in_loop(const struct body *body, const struct scope *scope)
{
	for (size_t i = 0; i < body->scope_count; i++) {
		for (const struct scope *ran = body->scopes[i]; ran; ran = ran->caller) {
			if (ran == scope)
				return true;
		}
	}
	return scope == body->function;
}

/* The outermost call around `scope` of which nothing ran in the loop, or NULL. */
static const struct scope *idle_call(const struct body *body, const struct scope *scope)
{
	const struct scope *idle = NULL;

	for (; scope && !ran_in_loop(body, scope); scope = scope->caller)
		idle = scope;
	return idle;
}

/* A branch that was never taken has no edge, so its target is read from its text. 0 if unknown. */
static uint64_t target_of(const struct tally_instruction *instruction, uint64_t address)
{
	const char *number;
	char text[128];

	if (instruction->kind != INSTRUCTION_CONDITIONAL_JUMP ||
	    instruction->flags & INSTRUCTION_HARNESS)
		return 0;
	pmb_instruction_text(instruction, address, text, sizeof(text));
	number = strrchr(text, 'x');
	return number ? strtoull(number + 1, NULL, 16) : 0;
}

static void survey_body(struct body *body, struct binary *binary, const struct tally *tally,
			const struct tally_instruction *mark, const struct extent *extent)
{
	PMB_EACH(instruction, tally->instructions, tally->instruction_count) {
		uint64_t address = pmb_file_address(tally, instruction);
		struct source_place place;
		uint64_t target;

		if (instruction->object != mark->object || address < extent->start ||
		    address >= extent->end)
			continue;
		place = pmb_binary_place(binary, address, PROFILE_NAMES);
		target = target_of(instruction, address);
		body->start = PMB_MIN(body->start, address);
		if (target >= extent->start)
			body->start = PMB_MIN(body->start, target);
		body->last_line = PMB_MAX(body->last_line, own_line(body, &place));
		if (!ran_in_loop(body, place.scope) && body->scope_count < PMB_LENGTH(body->scopes))
			body->scopes[body->scope_count++] = place.scope;
	}
}

static const struct tally_instruction *find_mark(const struct tally *tally)
{
	PMB_EACH(instruction, tally->instructions, tally->instruction_count) {
		if (instruction->flags & INSTRUCTION_MARK)
			return instruction;
	}
	return NULL;
}

/* The line of the body that has a call between `from` and the loop, or 0. */
static unsigned int find_line(const struct body *body, struct binary *binary, uint64_t from)
{
	const struct scope *counted = NULL;
	unsigned int bytes = 0;

	for (uint64_t address = from; address < body->start; address++) {
		struct source_place place = pmb_binary_place(binary, address, PROFILE_NAMES);
		unsigned int line = own_line(body, &place);
		const struct scope *call;

		if (line < body->first_line || line > body->last_line)
			continue;
		call = idle_call(body, place.scope);
		if (call) {
			bytes = call == counted ? bytes + 1 : 1;
			counted = call;
		}
		if (place.ends_call || bytes >= HOISTED_BYTES_MIN)
			return line;
	}
	return 0;
}

bool pmb_profile_find_hoisted(struct profiler *profiler, const struct tally *counted, int loop_line,
			      struct location *hoisted, struct arena *arena)
{
	const struct tally_instruction *mark = find_mark(counted);
	struct source_place place;
	struct location location;
	struct binary *binary;
	struct extent extent;
	struct body body;
	uint64_t address;

	/* The statement of PMBENCH_LOOP_WITH lies before the body too, and its mark is a nop. */
	if (!mark || mark->kind == INSTRUCTION_NOP ||
	    counted->totals.work[WORK_INSTRUCTIONS] >
		    BODY_INSTRUCTIONS_MAX * counted->totals.iterations)
		return false;
	address = pmb_file_address(counted, mark);
	binary = pmb_binary_get(profiler, counted->objects[mark->object].path);
	if (!binary || !pmb_unwind_extent(&binary->image, address, &extent))
		return false;
	place = pmb_binary_place(binary, address, PROFILE_NAMES);
	if (!place.scope)
		return false;
	body = (struct body){ .function = place.scope,
			      .first_line = (unsigned int)loop_line,
			      .start = address };
	survey_body(&body, binary, counted, mark, &extent);
	location = pmb_binary_location(binary, address, &place);
	location.line = find_line(&body, binary,
				  body.start - PMB_MIN(body.start - extent.start, SEARCH_BYTES));
	if (location.line)
		*hoisted = pmb_location_copy(&location, NULL, arena);
	return location.line != 0;
}
