/* Link with throw.cc and -lstdc++ -lz -lzstd -lsqlite3, and with -lcrypto where it is installed. */
#include <pmbench.h>
#include <setjmp.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#if __has_include(<openssl/sha.h>)
#include <openssl/sha.h>
#endif
#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "workloads.h"

#define NOINLINE __attribute__((noinline))
#ifndef CHECKED
#define CHECKED 1 /* Against a native run in the set-up. */
#endif
#define NO_MEMORY "out of memory"

static size_t scale;
static unsigned char *input, *output;
static size_t input_bytes, output_bytes;

static uint32_t next_number(uint32_t *state)
{
	*state = *state * 1664525 + 1013904223;
	return *state >> 8;
}

static const char *prepare_nothing(size_t new_scale)
{
	scale = new_scale;
	return NULL;
}

static const char *prepare_buffers(size_t bytes)
{
	input_bytes = bytes;
	output_bytes = 2 * bytes + 4096;
	input = aligned_alloc(4096, (bytes + 4095) / 4096 * 4096);
	output = aligned_alloc(4096, (output_bytes + 4095) / 4096 * 4096);
	return input && output ? NULL : NO_MEMORY;
}

/* Words of made-up letters, the short list of them used unevenly, compress about as prose does. */
static const char *prepare_text(size_t new_scale)
{
	const char *failure = prepare_buffers(1024 * new_scale);
	uint32_t state = 1;

	for (size_t at = 0; !failure && at < input_bytes;) {
		uint32_t limit = 1 + next_number(&state) % 2000, word = next_number(&state) % limit;

		for (uint32_t letters = 2 + word % 7; letters-- && at < input_bytes;)
			input[at++] =
				(unsigned char)(letters ? 'a' + next_number(&word) % 26 : ' ');
	}
	return failure;
}

static const char *prepare_numbers(size_t bytes)
{
	const char *failure = prepare_buffers(bytes);
	uint32_t state = 1;

	for (size_t i = 0; !failure && i < bytes / sizeof(uint32_t); i++)
		((uint32_t *)input)[i] = next_number(&state);
	return failure;
}

static uint64_t run_deflate(void)
{
	uLongf bytes = output_bytes;

	return compress2(output, &bytes, input, input_bytes, 6) == Z_OK ? bytes : 0;
}

static uint64_t run_zstd(void)
{
	static ZSTD_CCtx *context;

	if (!context)
		context = ZSTD_createCCtx();
	return ZSTD_compressCCtx(context, output, output_bytes, input, input_bytes, 3);
}

static sqlite3_stmt *query;

static const char *prepare_sqlite(size_t new_scale)
{
	static sqlite3 *database;
	char fill[512];

	snprintf(fill, sizeof(fill),
		 "CREATE TABLE t(id INTEGER PRIMARY KEY, kind INT, name TEXT);"
		 "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %zu)"
		 "INSERT INTO t SELECT i, i * 7919 %% 13, 'item ' || (i * 104729 %% 1000) FROM n",
		 16 * new_scale);
	if (sqlite3_open(":memory:", &database) || sqlite3_exec(database, fill, NULL, NULL, NULL) ||
	    sqlite3_prepare_v2(database,
			       "SELECT sum(id) + length(max(name)) FROM t WHERE name LIKE '%m%' "
			       "GROUP BY kind ORDER BY 1",
			       -1, &query, NULL))
		return sqlite3_errmsg(database);
	return NULL;
}

static uint64_t run_sqlite(void)
{
	uint64_t sum = 0;

	while (sqlite3_step(query) == SQLITE_ROW)
		sum = 31 * sum + (uint64_t)sqlite3_column_int64(query, 0);
	sqlite3_reset(query);
	return sum;
}

static const char *prepare_qsort(size_t new_scale)
{
	return prepare_numbers(512 * new_scale);
}

static int compare_numbers(const void *left, const void *right)
{
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	return (a > b) - (a < b);
}

static uint64_t run_qsort(void)
{
	size_t count = input_bytes / sizeof(uint32_t);

	qsort(memcpy(output, input, input_bytes), count, sizeof(uint32_t), compare_numbers);
	return ((uint32_t *)output)[count / 2];
}

static uint64_t run_snprintf(void)
{
	uint64_t sum = 0;
	char line[128];

	for (size_t i = 0; i < 8 * scale; i++) {
		int length = snprintf(line, sizeof(line), "%zu %-8s %#zx %.3f", i,
				      i % 3 ? "some" : "others", i * i, (double)i / 7);

		sum += (uint64_t)(length + line[length / 2]);
	}
	return sum;
}

static uint64_t run_malloc(void)
{
	unsigned char *live[256] = { 0 };
	uint32_t state = 1;
	uint64_t sum = 0;

	for (size_t i = 0; i < 128 * scale; i++) {
		unsigned char **slot = &live[next_number(&state) % 256];

		sum += *slot ? **slot : 0;
		free(*slot);
		*slot = malloc(1 + next_number(&state) % 1500);
		if (*slot)
			**slot = (unsigned char)i;
	}
	for (size_t i = 0; i < 256; i++)
		free(live[i]);
	return sum;
}

#if __has_include(<openssl/sha.h>)
static const char *prepare_sha256(size_t new_scale)
{
	return prepare_numbers(4096 * new_scale);
}

static uint64_t run_sha256(void)
{
	return *(uint64_t *)SHA256(input, input_bytes, output);
}
#else
static const char *prepare_sha256(size_t new_scale)
{
	(void)new_scale;
	return "OpenSSL is not installed";
}

#define run_sha256 NULL
#endif

static uint64_t run_throw(void)
{
	return workload_throw(scale);
}

static NOINLINE int jump_from_depth(jmp_buf *target, int depth)
{
	int below;

	if (depth < 0)
		return 0;
	if (!depth)
		longjmp(*target, 1);
	below = jump_from_depth(target, depth - 1);
	pmbench_opaque(below);
	return below + 1;
}

static uint64_t run_longjmp(void)
{
	volatile uint64_t landings = 0;
	jmp_buf target;

	while (landings < 128 * scale) {
		if (setjmp(target))
			landings++;
		else
			jump_from_depth(&target, (int)(landings % 4));
	}
	return landings;
}

/* The barriers keep both calls as calls. */
static NOINLINE uint64_t fibonacci(uint64_t n)
{
	uint64_t a, b;

	if (n < 2)
		return n;
	a = fibonacci(n - 1);
	pmbench_opaque(a);
	b = fibonacci(n - 2);
	pmbench_opaque(b);
	return a + b;
}

static uint64_t run_recursion(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < scale; i++)
		sum += fibonacci(14 + i % 2);
	return sum;
}

static size_t side;

static const char *prepare_matrix(size_t new_scale)
{
	for (side = 16; side * side * side < 4096 * new_scale;)
		side += 8;
	return prepare_numbers(side * side * sizeof(uint32_t));
}

static uint64_t run_matrix(void)
{
	const uint32_t *factor = (const uint32_t *)input;
	uint32_t *square = (uint32_t *)output;
	size_t n = side;

	for (size_t row = 0; row < n; row++) {
		for (size_t column = 0; column < n; column++) {
			uint32_t sum = 0;

			for (size_t k = 0; k < n; k++)
				sum += factor[row * n + k] * factor[k * n + column];
			square[row * n + column] = sum;
		}
	}
	return square[n + 1];
}

#ifdef __x86_64__
static const char *prepare_avx512(size_t new_scale)
{
	scale = new_scale;
	return __builtin_cpu_supports("avx512f") ? prepare_numbers(16384)
						 : "this CPU has no AVX-512";
}

__attribute__((target("avx512f"))) static uint64_t run_avx512(void)
{
	const unsigned char *numbers = input;
	__m512i sums = _mm512_setzero_si512();

	for (size_t pass = 0; pass < 8 * scale; pass++) {
		for (size_t at = 0; at < 16384; at += sizeof(sums)) {
			__m512i some = _mm512_load_si512(numbers + at);

			sums = _mm512_add_epi32(sums, _mm512_mullo_epi32(some, some));
		}
	}
	return (uint32_t)_mm_cvtsi128_si32(_mm512_castsi512_si128(sums));
}
#define VECTOR_WORKLOADS(X) X(avx512, prepare_avx512)
#else
#define VECTOR_WORKLOADS(X)
#endif

#define WORKLOADS(X)                                                                               \
	X(deflate, prepare_text)                                                                   \
	X(zstd, prepare_text)                                                                      \
	X(sqlite, prepare_sqlite)                                                                  \
	X(qsort, prepare_qsort)                                                                    \
	X(snprintf, prepare_nothing)                                                               \
	X(malloc, prepare_nothing)                                                                 \
	X(sha256, prepare_sha256)                                                                  \
	X(throw, prepare_nothing)                                                                  \
	X(longjmp, prepare_nothing)                                                                \
	X(recursion, prepare_nothing)                                                              \
	X(matrix, prepare_matrix)                                                                  \
	VECTOR_WORKLOADS(X)

#define ROW(name, prepare) { #name, prepare, run_##name },
const struct workload workloads[] = { WORKLOADS(ROW){ NULL, NULL, NULL } };

static void measure(struct pmbench *b, const struct workload *workload)
{
	const char *obstacle = workload->prepare(pmbench_size(b));
	uint64_t expected, result = 0;

	if (obstacle) {
		pmbench_skip(b, obstacle);
		return;
	}
	expected = CHECKED ? workload->run() : 0;
	PMBENCH_LOOP(b) {
		result = workload->run();
	}
	if (CHECKED)
		pmbench_checksum(b, result, expected);
}

/* The size is the scale. */
#define CASE(name, prepare)                                                                        \
	PMBENCH_SIZES(name, b, WORKLOAD_FULL_SCALE)                                                \
	{                                                                                          \
		measure(b, &(const struct workload){ #name, prepare, run_##name });                \
	}
WORKLOADS(CASE)
