/* Loops in hand-made tallies, against known answers and against the definition by dominators. */
#include <math.h>
#include <stdlib.h>

#include "profile/profile.h"
#include "unit.h"

#define LENGTH 4

struct program {
	struct arena arena;
	struct tally tally;
	struct profile profile;
};

static void begin(struct program *program, size_t instructions)
{
	*program = (struct program){ .tally.totals.iterations = 1 };
	program->tally.objects = PMB_NEW(&program->arena, struct tally_object, 1);
	program->tally.object_count = 1;
	strcpy(program->tally.objects->path, "[anonymous]");
	program->tally.instructions =
		PMB_NEW(&program->arena, struct tally_instruction, instructions);
}

/* Instruction number n is at address n * LENGTH. */
static struct tally_instruction *emit(struct program *program, enum instruction_kind kind,
				      uint64_t count)
{
	struct tally *tally = &program->tally;
	struct tally_instruction *instruction = &tally->instructions[tally->instruction_count];

	*instruction = (struct tally_instruction){ .address = tally->instruction_count++ * LENGTH,
						   .count = count,
						   .kind = (uint8_t)kind,
						   .length = LENGTH };
	return instruction;
}

/* From the last instruction. */
static void jump(struct program *program, size_t to, uint64_t count)
{
	struct tally *tally = &program->tally;

	*PMB_APPEND(&program->arena, tally->edges, tally->edge_count) =
		(struct tally_edge){ (uint32_t)tally->instruction_count - 1, (uint32_t)to, count };
}

static void branch(struct program *program, enum instruction_kind kind, uint64_t count, size_t to,
		   uint64_t taken)
{
	emit(program, kind, count);
	jump(program, to, taken);
}

static size_t count_loops(struct program *program)
{
	struct profile_input input = { .counted = &program->tally };
	struct profiler *profiler;

	assert_int_equal(pmb_profiler_new(&profiler), 0);
	assert_int_equal(pmb_profile_build(profiler, &input, PROFILE_COUNTS, &program->profile,
					   &program->arena),
			 0);
	pmb_profiler_free(profiler);
	return program->profile.loop_count;
}

static const struct profile_loop *loop_at(const struct program *program, size_t header)
{
	PMB_EACH(loop, program->profile.loops, program->profile.loop_count) {
		if (loop->address == header * LENGTH)
			return loop;
	}
	return NULL;
}

static void expect_loop(const struct program *program, size_t header, uint64_t entries,
			uint64_t trips, uint64_t instructions, unsigned int depth)
{
	const struct profile_loop *loop = loop_at(program, header);

	assert_non_null(loop);
	assert_int_equal(loop->entries, entries);
	assert_int_equal(loop->trips, trips);
	assert_int_equal(loop->instructions, instructions);
	assert_int_equal(loop->depth, depth);
}

static void the_measured_loop_is_left_out(void **state)
{
	struct program program;

	(void)state;
	begin(&program, 4);
	program.tally.totals.iterations = 3;
	emit(&program, INSTRUCTION_OTHER, 30);
	branch(&program, INSTRUCTION_CONDITIONAL_JUMP, 30, 0, 27);
	emit(&program, INSTRUCTION_OTHER, 3)->flags = INSTRUCTION_HARNESS | INSTRUCTION_MARK;
	emit(&program, INSTRUCTION_CONDITIONAL_JUMP, 3)->flags = INSTRUCTION_HARNESS;
	jump(&program, 0, 3);
	assert_int_equal(count_loops(&program), 1);
	expect_loop(&program, 0, 1, 10, 20, 0);
	assert_int_equal(program.profile.objects->work[WORK_INSTRUCTIONS], 20);
	assert_int_equal(program.profile.objects->work[WORK_BRANCHES], 10);
	assert_int_equal(program.profile.objects->work[WORK_LOOP_TRIPS], 10);
	assert_true(isnan(program.profile.loops->misses.counts[MODEL_L1D_MISSES]));
	pmb_arena_free(&program.arena);
}

static void a_cycle_with_two_entries_is_one_loop(void **state)
{
	struct program program;

	(void)state;
	begin(&program, 4);
	branch(&program, INSTRUCTION_CONDITIONAL_JUMP, 5, 2, 3);
	emit(&program, INSTRUCTION_OTHER, 47);
	branch(&program, INSTRUCTION_CONDITIONAL_JUMP, 50, 1, 45);
	emit(&program, INSTRUCTION_RETURN, 5);
	assert_int_equal(count_loops(&program), 1);
	expect_loop(&program, 2, 5, 50, 97, 0);
	pmb_arena_free(&program.arena);
}

static void threads_add_up(void **state)
{
	struct profile total = { 0 };
	struct program program;

	(void)state;
	begin(&program, 2);
	branch(&program, INSTRUCTION_CONDITIONAL_JUMP, 8, 0, 7);
	emit(&program, INSTRUCTION_RETURN, 1);
	count_loops(&program);
	for (int thread = 0; thread < 3; thread++)
		assert_int_equal(pmb_profile_add(&total, &program.profile, &program.arena), 0);
	program.profile = total;
	assert_int_equal(total.loop_count, 1);
	expect_loop(&program, 0, 3, 24, 24, 0);
	assert_int_equal(total.object_count, 1);
	assert_int_equal(total.objects->work[WORK_INSTRUCTIONS], 27);
	pmb_arena_free(&program.arena);
}

/* Any method that walks a loop's body once per loop around it would take minutes. */
static void a_deep_nest_is_quick(void **state)
{
	enum {
		DEPTH = 100000
	};
	struct program program;

	(void)state;
	begin(&program, 2 * DEPTH + 1);
	for (size_t i = 0; i < DEPTH; i++)
		emit(&program, INSTRUCTION_OTHER, i + 2);
	for (size_t i = DEPTH; i--;)
		branch(&program, INSTRUCTION_CONDITIONAL_JUMP, i + 2, i, 1);
	emit(&program, INSTRUCTION_RETURN, 1);
	assert_int_equal(count_loops(&program), DEPTH);
	expect_loop(&program, DEPTH - 1, DEPTH, DEPTH + 1, 2 * (DEPTH + 1), DEPTH - 1);
	pmb_arena_free(&program.arena);
}

/* ---- Random graphs, of one indirect jump to a block. Sets of blocks are bit masks. ---- */

enum {
	BLOCKS = 12,
	EXIT = BLOCKS - 1
};

struct graph {
	uint64_t runs[BLOCKS], taken[BLOCKS][BLOCKS];
};

static void walk_randomly(struct graph *graph, uint64_t *seed)
{
	size_t next[BLOCKS][2];

	*graph = (struct graph){ 0 };
	for (size_t i = 0; i < EXIT; i++) {
		next[i][0] = i + 1;
		next[i][1] = next_random(seed) % 2 ? i + 1 : 1 + next_random(seed) % EXIT;
	}
	for (int walk = 0; walk < 20; walk++) {
		for (size_t at = 0, to; graph->runs[at]++, at != EXIT; at = to) {
			to = next[at][next_random(seed) % 4 == 0];
			graph->taken[at][to]++;
		}
	}
}

/* What can be reached from `set`, forwards or backwards, without entering `barrier`. */
static unsigned int reach(const struct graph *graph, unsigned int set, size_t barrier,
			  bool forwards)
{
	for (size_t round = 0; round < BLOCKS; round++) {
		for (size_t i = 0; i < BLOCKS * BLOCKS; i++) {
			size_t known = i / BLOCKS, other = i % BLOCKS;

			if (set >> known & 1 && other != barrier &&
			    (forwards ? graph->taken[known][other] : graph->taken[other][known]))
				set |= 1U << other;
		}
	}
	return set;
}

/* Returns whether `header` heads a natural loop. */
static bool check_header(const struct program *program, const struct graph *graph, size_t header)
{
	unsigned int undominated = reach(graph, 1, header, true), latches = 0, body;
	uint64_t entries = graph->runs[header], instructions = 0;
	const struct profile_loop *loop = loop_at(program, header);

	for (size_t i = 0; i < BLOCKS; i++) {
		if (graph->taken[i][header] && !(undominated >> i & 1)) {
			latches |= 1U << i;
			entries -= graph->taken[i][header];
		}
	}
	if (!latches)
		return false;
	assert_non_null(loop);
	body = reach(graph, latches & ~(1U << header), header, false) | 1U << header;
	for (size_t i = 0; i < BLOCKS; i++)
		instructions += body >> i & 1 ? graph->runs[i] : 0;
	/* It may also head a larger cycle that has other entries. */
	assert_true(loop->instructions >= (double)instructions);
	if (loop->instructions == (double)instructions)
		assert_int_equal(loop->entries, entries);
	assert_int_equal(loop->trips, graph->runs[header]);
	return loop->instructions == (double)instructions;
}

static void every_natural_loop_is_found(void **state)
{
	size_t found = 0, natural = 0;
	uint64_t seed = 1;

	(void)state;
	for (int trial = 0; trial < 1000; trial++) {
		struct program program;
		struct graph graph;

		walk_randomly(&graph, &seed);
		begin(&program, BLOCKS);
		for (size_t i = 0; i < BLOCKS; i++) {
			emit(&program, INSTRUCTION_INDIRECT_JUMP, graph.runs[i]);
			for (size_t to = 0; to < BLOCKS; to++) {
				if (graph.taken[i][to])
					jump(&program, to, graph.taken[i][to]);
			}
		}
		found += count_loops(&program);
		for (size_t header = 1; header < BLOCKS; header++)
			natural += check_header(&program, &graph, header);
		PMB_EACH(loop, program.profile.loops, program.profile.loop_count) {
			size_t header = loop->address / LENGTH;
			unsigned int after = 0;

			for (size_t to = 0; to < BLOCKS; to++)
				after |= graph.taken[header][to] ? 1U << to : 0;
			assert_true(reach(&graph, after, BLOCKS, true) >> header & 1);
			assert_true(loop->entries >= 1 && loop->entries <= loop->instructions);
		}
		pmb_arena_free(&program.arena);
	}
	assert_true(natural > 1000 && natural > found / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_measured_loop_is_left_out),
		cmocka_unit_test(a_cycle_with_two_entries_is_one_loop),
		cmocka_unit_test(threads_add_up),
		cmocka_unit_test(a_deep_nest_is_quick),
		cmocka_unit_test(every_natural_loop_is_found),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
