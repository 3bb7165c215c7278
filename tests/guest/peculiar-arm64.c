/* Workloads of what is peculiar to arm64, for agree-arm64.c. Build with -march=armv8-a. */
#include <stdatomic.h>
#include <string.h>
#include <sys/auxv.h>

#include "../workloads/workloads.h"

#define TRIPS 300
#define SCRATCH                                                                                    \
	"x0", "x1", "x2", "x3", "x15", "x16", "x17", "x18", "x28", "x30", "v0", "cc", "memory"

/* The text adds to %0, with a number that counts down in %1 and memory at %2. */
#define LOOP(name, text)                                                                           \
	static uint64_t name(void)                                                                 \
	{                                                                                          \
		uint64_t sum = 0, left = TRIPS;                                                    \
                                                                                                   \
		memset(memory, 1, sizeof(memory));                                                 \
		__asm__ __volatile__(".arch armv8.3-a\n9:\n" text "\nsubs %1, %1, #1\nb.ne 9b"     \
				     : "+&r"(sum), "+&r"(left)                                     \
				     : "r"(memory)                                                 \
				     : SCRATCH);                                                   \
		return sum + memory[0] + memory[1];                                                \
	}

static _Alignas(2048) uint64_t memory[1024];

LOOP(literals,
     "adr x15, 1f\nadrp x28, 1f\nadd x28, x28, :lo12:1f\nsub x28, x28, x15\n"
     "add %0, %0, x28\nldr x28, 1f\nldrsw x15, 1f\nldr w0, 1f\nldr q0, 1f\nprfm pldl1keep, 1f\n"
     "mov x1, v0.d[1]\nadd %0, %0, x28\nadd %0, %0, x15\nadd %0, %0, x0\nadd %0, %0, x1\n"
     "b 2f\n.balign 16\n1: .quad 0x1234567887654321, 77\n2:")

/* So much is translated between a branch and its other side that its own offset would not do. */
LOOP(short_branches,
     "mov x28, %1\nand x28, x28, #63\ncmp x28, #0\ncset x28, eq\ntbz x28, #0, 2f\n.rept 2700\nldr x28, [%2]\nadd %0, %0, x28\n"
     "ldr x0, 1f\n.endr\nb 2f\n1: .quad 0\n2: mov x28, %1\ncbnz x28, 3f\nudf #0\n"
     "3: cmp %1, #7\nb.al 4f\nudf #0\n4: tbnz x28, #40, 3b")

/* Indirect branches through the registers that the engine has a use for. */
LOOP(indirect, "mov x18, %1\nand x0, %1, #15\nadr x28, 1f\nadd x28, x28, x0, lsl #3\nbr x28\n"
	       "1: .rept 16\nadd %0, %0, x18\nadd %0, %0, #3\n.endr\n"
	       "adr x30, 2f\nblr x30\nadr x15, 2f\nblr x15\nadr x28, 3f\nret x28\n"
	       "2: add %0, %0, #5\nret\n3: add %0, %0, x18")

LOOP(exclusive_loops, "1: ldaxr x15, [%2]\nadd x28, x15, %1\nstlxr w0, x28, [%2]\ncbnz w0, 1b\n"
		      "2: ldxp x0, x1, [%2]\nadd x1, x1, x0\nstxp w28, x0, x1, [%2]\ncbnz w28, 2b\n"
		      "add %0, %0, x15")

/* Both ways out of a compare-and-swap, in three sizes. */
LOOP(exclusive_swaps,
     "1: ldaxr x15, [%2]\ntbz %1, #0, 2f\nadd x28, x15, #1\nstlxr w0, x28, [%2]\ncbnz w0, 1b\n"
     "2: ldxrb w28, [%2]\ntbz %1, #1, 3f\nstxrb w15, %w1, [%2]\ncbnz w15, 2b\n"
     "3: ldaxp x0, x1, [%2]\ntbz %1, #2, 4f\nstlxp w2, x1, x0, [%2]\ncbnz w2, 3b\n"
     "4: clrex\nadd %0, %0, x0\nadd %0, %0, x28")

LOOP(lse, "ldaddal %1, x15, [%2]\nswp x15, x28, [%2]\nmov x0, x28\ncasal x0, %1, [%2]\n"
	  "ldp x0, x1, [%2]\nmov x2, %1\nmov x3, %0\ncasp x0, x1, x2, x3, [%2]\nstsmaxb w15, [%2]\n"
	  "add %0, %0, x28")

LOOP(zeroing, "add x28, %2, #40\ndc zva, x28\ndc civac, %2\ndc cvau, %2\nic ivau, %2\nisb\n"
	      "str %1, [%2]")

LOOP(signed_branches, "adr x16, 1f\nmov x28, %1\npacia x16, x28\nblraa x16, x28\n"
		      "adr x28, 2f\npacizb x28\nblrabz x28\nadr x30, 1f\npaciza x30\nblraaz x30\n"
		      "adr x17, 3f\npacib x17, sp\nbrab x17, sp\n"
		      "1: paciasp\nadd %0, %0, #1\nretaa\n2: pacibsp\nadd %0, %0, #2\nretab\n"
		      "3: adr x17, 4f\nmov x16, %1\npacia1716\nautia1716\nbr x17\n4:")

/* libgcc chooses between LSE and exclusive accesses. */
static uint64_t atomics(void)
{
	static _Thread_local _Atomic uint64_t local;
	uint64_t sum = 0;

	local = 0;
	for (uint64_t i = 0; i < TRIPS; i++) {
		uint64_t expected = atomic_fetch_add(&local, i) + (i % 3 ? i : 0);

		sum += atomic_compare_exchange_strong(&local, &expected, 2 * i);
		sum += atomic_exchange(&local, sum) + atomic_fetch_or(&local, 5);
	}
	return sum;
}

static int32_t numbers[1000], order[1000];

__attribute__((target("+sve"), optimize("O3"), noinline)) static uint64_t gather(size_t count)
{
	int32_t sum = 0;

	for (size_t i = 0; i < count; i++) {
		numbers[i] = (int32_t)i * 3;
		order[i] = (int32_t)(i * 7 & 511);
	}
	for (size_t i = 0; i < count; i++)
		sum += numbers[i] & 1 ? numbers[order[i]] : 1;
	return (uint32_t)sum;
}

static uint64_t sve(void)
{
	volatile size_t count = 997;

	return gather(count);
}

static const char *always(size_t scale)
{
	(void)scale;
	return NULL;
}

#define NEEDS(name, feature)                                                                       \
	static const char *name(size_t scale)                                                      \
	{                                                                                          \
		return getauxval(AT_HWCAP) & (feature) ? always(scale) : "the CPU lacks it";       \
	}

NEEDS(has_lse, HWCAP_ATOMICS)
NEEDS(has_signatures, HWCAP_PACA)
NEEDS(has_sve, HWCAP_SVE)

const struct workload workloads[] = {
	{ "literals", always, literals },
	{ "short_branches", always, short_branches },
	{ "indirect", always, indirect },
	{ "exclusive_loops", always, exclusive_loops },
	{ "exclusive_swaps", always, exclusive_swaps },
	{ "atomics", always, atomics },
	{ "zeroing", always, zeroing },
	{ "lse", has_lse, lse },
	{ "signed_branches", has_signatures, signed_branches },
	{ "sve", has_sve, sve },
	{ NULL, NULL, NULL },
};
