#include "base/arena.h"
#include "base/size.h"
#include "unit.h"

static void sizes_are_read_as_people_type_them(void **state)
{
	static const struct {
		const char *text;
		uint64_t size;
	} cases[] = {
		{ "0", 0 },	     { "4096", 4096 },	   { " 32k\r\n", 32768 },
		{ "1MiB", 1 << 20 }, { "1 mb", 1 << 20 },  { "1.5K", 1536 },
		{ "0x1000", 4096 },  { "4G", 4ULL << 30 }, { "010", 10 },
	};
	uint64_t size;

	(void)state;
	PMB_EACH(one, cases, PMB_LENGTH(cases)) {
		assert_int_equal(pmb_size_parse(one->text, &size), 0);
		assert_int_equal(size, one->size);
	}
}

static void bad_lists_name_their_fault(void **state)
{
	static const char *const cases[][2] = {
		{ "", "empty" },	   { "-1", "not a size" },    { "4X", "not a size" },
		{ "1.000", "whole" },	   { "1.1K", "whole" },	      { "99999999T", "64 bits" },
		{ "1,000", "write 1000" }, { "8..4", "not a range" }, { "0..4", "not a range" },
	};
	uint64_t sizes[PMB_SIZES_MAX];
	size_t count;

	(void)state;
	for (size_t i = 0; i < PMB_LENGTH(cases); i++) {
		assert_true(pmb_size_parse_list(cases[i][0], sizes, &count) < 0);
		assert_contains(pmb_error(), cases[i][1]);
	}
}

static void ranges_double_and_repeats_are_dropped(void **state)
{
	static const uint64_t expected[] = { 100, 1024, 2048, 4096 };
	uint64_t sizes[PMB_SIZES_MAX];
	size_t count;

	(void)state;
	assert_int_equal(pmb_size_parse_list("100, 1K .. 5K,2048,", sizes, &count), 0);
	assert_int_equal(count, PMB_LENGTH(expected));
	assert_memory_equal(sizes, expected, sizeof(expected));
}

static void an_appended_array_keeps_its_elements(void **state)
{
	struct arena arena = { 0 };
	size_t *array = NULL, count = 0;

	(void)state;
	for (size_t i = 0; i < 300000; i++)
		*PMB_APPEND(&arena, array, count) = i;
	for (size_t i = 0; i < count; i++)
		assert_int_equal(array[i], i);
	assert_false(arena.failed);
	assert_null(pmb_arena_alloc(&arena, SIZE_MAX, 2));
	assert_true(arena.failed);
	pmb_arena_free(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sizes_are_read_as_people_type_them),
		cmocka_unit_test(bad_lists_name_their_fault),
		cmocka_unit_test(ranges_double_and_repeats_are_dropped),
		cmocka_unit_test(an_appended_array_keeps_its_elements),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
