/*
 * Code that the compiler moved out of the measured loop lies before the loop in its function, and
 * still carries the line that it came from. Constants and addresses are moved out of every honest
 * loop too, so only a whole inlined call counts: one of which nothing runs in the loop.
 */
#include <string.h>

#include "profile/binary.h"
#include "profile/flow.h"
#include "profile/unwind.h"

/* Beside a longer body, what fits before the loop is not worth reading DWARF for. */
#define BODY_INSTRUCTIONS_MAX 100
#define SEARCH_BYTES 512
/* Less than this is an accessor or a constant. */
#define HOISTED_BYTES_MIN 12

/* The calls, inlined into the benchmark's function, that ran in the loop. */
struct body {
	const struct scope *function;
	const struct scope *calls[BODY_INSTRUCTIONS_MAX];
	size_t call_count;
	unsigned int last_line;
	uint64_t start;
};

/* The call in `function` that `scope` is part of, or NULL. */
static const struct scope *call_in(const struct scope *function, const struct scope *scope)
{
	while (scope && scope->caller != function)
		scope = scope->caller;
	return scope;
}

static bool ran_in_loop(const struct body *body, const struct scope *call)
{
	for (size_t i = 0; i < body->call_count; i++) {
		if (body->calls[i] == call)
			return true;
	}
	return false;
}

static void survey_body(struct body *body, struct binary *binary, const struct tally *tally,
			const struct tally_instruction *mark, const struct extent *extent)
{
	PMB_EACH(instruction, tally->instructions, tally->instruction_count) {
		uint64_t address = pmb_file_address(tally, instruction);
		struct source_place place;
		const struct scope *call;

		if (instruction->object != mark->object || address < extent->start ||
		    address >= extent->end)
			continue;
		place = pmb_binary_place(binary, address, PROFILE_NAMES);
		call = call_in(body->function, place.scope);
		body->start = PMB_MIN(body->start, address);
		if (call || place.scope == body->function)
			body->last_line =
				PMB_MAX(body->last_line, call ? call->call_line : place.line);
		if (call && !ran_in_loop(body, call) && body->call_count < PMB_LENGTH(body->calls))
			body->calls[body->call_count++] = call;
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

/* The line of the body whose calls have enough code before the loop, or 0. */
static unsigned int find_line(const struct body *body, struct binary *binary, uint64_t from,
			      unsigned int loop_line)
{
	unsigned int bytes = 0;

	for (uint64_t address = from; address < body->start; address++) {
		const struct scope *call = call_in(
			body->function, pmb_binary_place(binary, address, PROFILE_NAMES).scope);

		if (call && call->call_line >= loop_line && call->call_line <= body->last_line &&
		    !ran_in_loop(body, call) && ++bytes >= HOISTED_BYTES_MIN)
			return call->call_line;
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

	if (!mark || counted->totals.work[WORK_INSTRUCTIONS] >
			     BODY_INSTRUCTIONS_MAX * counted->totals.iterations)
		return false;
	address = pmb_file_address(counted, mark);
	binary = pmb_binary_get(profiler, counted->objects[mark->object].path);
	if (!binary || !pmb_unwind_extent(&binary->image, address, &extent))
		return false;
	place = pmb_binary_place(binary, address, PROFILE_NAMES);
	if (!place.scope)
		return false;
	body = (struct body){ .function = place.scope, .start = address };
	survey_body(&body, binary, counted, mark, &extent);
	location = pmb_binary_location(binary, address, &place);
	location.line = find_line(&body, binary,
				  body.start - PMB_MIN(body.start - extent.start, SEARCH_BYTES),
				  (unsigned int)loop_line);
	if (location.line)
		*hoisted = pmb_location_copy(&location, NULL, arena);
	return location.line != 0;
}
