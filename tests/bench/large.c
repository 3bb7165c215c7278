/* Large inputs, for tests/bench/scale. */
#include <pmbench.h>

#define TEXT(number) #number
#define REPEAT(count, code) ".rept " TEXT(count) "\n" code "\n.endr"
#ifdef __x86_64__
#define BLOCK "test %0, %0; jz 1f; nop; 1:"
#else
#define BLOCK "cbz %0, 1f; nop; 1:"
#endif

#define BLOCKS(name, count)                                                                        \
	PMBENCH(name, b)                                                                           \
	{                                                                                          \
		PMBENCH_LOOP(b) {                                                                  \
			__asm__ __volatile__(REPEAT(count, BLOCK) : : "r"(b) : "cc");              \
		}                                                                                  \
	}

BLOCKS(blocks_few, 10000)
BLOCKS(blocks_many, 100000)

PMBENCH_SIZES(sweep, b, 4096)
{
	size_t bytes = pmbench_size(b);
	const char *data = pmbench_buffer(b, bytes);

	PMBENCH_LOOP(b) {
		for (size_t at = 0; at < bytes; at += 64)
			pmbench_keep(data[at]);
	}
}

PMBENCH_SIZES(chain, b, 1000)
{
	uint64_t links = pmbench_size(b), value = 3;

	PMBENCH_LOOP(b) {
		for (uint64_t link = 0; link < links; link++) {
			value *= value;
			pmbench_opaque(value);
		}
	}
}

/* Ten benchmarks, so that --size makes ten times as many cases. */
#define SMALL(name)                                                                                \
	PMBENCH_SIZES(name, b, 1)                                                                  \
	{                                                                                          \
		size_t trips = pmbench_size(b);                                                    \
                                                                                                   \
		PMBENCH_LOOP(b) {                                                                  \
			for (size_t trip = 0; trip < trips; trip++)                                \
				pmbench_keep(trip ^ 0x5);                                          \
		}                                                                                  \
	}

SMALL(small_0)
SMALL(small_1)
SMALL(small_2)
SMALL(small_3)
SMALL(small_4)
SMALL(small_5)
SMALL(small_6)
SMALL(small_7)
SMALL(small_8)
SMALL(small_9)
