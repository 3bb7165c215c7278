/*
 * Ways in which an optimizer empties a benchmark, each beside its honest twin. pmbench fails
 * every case whose name begins with "trap". Try it with both GCC and Clang:
 *
 *	cc -O2 -g -shared -fPIC $(pkg-config --cflags pmbench) traps.c -o traps.so
 *	pmbench ./traps.so
 *	pmbench explain --filter sum ./traps.so
 */
#include <pmbench.h>

#define MIB ((size_t)1 << 20)

static inline uint64_t sum_below(uint64_t n)
{
	uint64_t sum = 0;

	for (uint64_t i = 0; i < n; i++)
		sum += i;
	return sum;
}

/* Nothing uses the sum, so it is never computed. */
PMBENCH_SIZES(trap_sum_discarded, b, 4096)
{
	uint64_t n = pmbench_size(b);

	PMBENCH_LOOP(b) {
		sum_below(n);
	}
}

/* The store happens every time, but the sum is the same every time. */
PMBENCH_SIZES(trap_sum_volatile, b, 4096)
{
	static volatile uint64_t sink;
	uint64_t n = pmbench_size(b);

	PMBENCH_LOOP(b) {
		sink = sum_below(n);
	}
	(void)sink;
}

/* The sum is computed every time. GCC runs the loop, but Clang knows n * (n - 1) / 2. */
PMBENCH_SIZES(sum_kept_at_the_end, b, 4096)
{
	uint64_t n = pmbench_size(b);

	PMBENCH_LOOP(b) {
		pmbench_opaque(n);
		pmbench_keep(sum_below(n));
	}
}

PMBENCH_SIZES(sum_kept_at_every_step, b, 4096)
{
	uint64_t n = pmbench_size(b);

	PMBENCH_LOOP(b) {
		uint64_t sum = 0;

		for (uint64_t i = 0; i < n; i++) {
			sum += i;
			pmbench_keep(sum);
		}
	}
}

__attribute__((const, noinline)) static uint64_t collatz_steps(uint64_t n)
{
	uint64_t steps = 0;

	for (; n > 1; steps++)
		n = n % 2 ? 3 * n + 1 : n / 2;
	return steps;
}

/* The argument never changes, so the call is made once, before the loop. */
PMBENCH(trap_call_hoisted, b)
{
	uint64_t start = 27;

	pmbench_opaque(start);
	PMBENCH_LOOP(b) {
		pmbench_keep(collatz_steps(start));
	}
}

PMBENCH(call_repeated, b)
{
	uint64_t start = 27;

	PMBENCH_LOOP(b) {
		pmbench_opaque(start);
		pmbench_keep(collatz_steps(start));
	}
}

static inline uint64_t mix(uint64_t x)
{
	x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
	x = (x ^ x >> 27) * 0x94d049bb133111eb;
	return x ^ x >> 31;
}

/* The compiler knows the input, so it knows the answer. */
PMBENCH(trap_constant_folded, b)
{
	PMBENCH_LOOP(b) {
		pmbench_keep(mix(42));
	}
}

PMBENCH(constant_hidden, b)
{
	uint64_t input = 42;

	PMBENCH_LOOP(b) {
		pmbench_opaque(input);
		pmbench_keep(mix(input));
	}
}

struct digest {
	uint64_t hash;
	uint8_t first;
};

static inline struct digest digest_of(const uint8_t *data, size_t size)
{
	struct digest digest = { 0xcbf29ce484222325, data[0] };

	for (size_t i = 0; i < size; i++)
		digest.hash = (digest.hash ^ data[i]) * 0x100000001b3;
	return digest;
}

/* Something is kept, but not the hash: this would claim terabytes a second. */
PMBENCH(trap_hash_unused, b)
{
	const uint8_t *data = pmbench_buffer(b, MIB);

	pmbench_bytes(b, MIB);
	PMBENCH_LOOP(b) {
		pmbench_keep(digest_of(data, MIB).first);
	}
}

PMBENCH(hash_kept, b)
{
	const uint8_t *data = pmbench_buffer(b, MIB);

	pmbench_bytes(b, MIB);
	PMBENCH_LOOP(b) {
		pmbench_keep(digest_of(data, MIB).hash);
	}
}
