/* Bodies whose counts and cycles are known in closed form. */
#include <pmbench.h>
#include <poll.h>
#include <string.h>

#define NOPS(count) __asm__ volatile(".rept " #count "\nnop\n.endr")

#define K(count)                                                                                   \
	PMBENCH(k##count, b)                                                                       \
	{                                                                                          \
		PMBENCH_LOOP(b) {                                                                  \
			NOPS(count);                                                               \
		}                                                                                  \
	}

K(1)
K(7)
K(1000)

PMBENCH(k5_stepped, b)
{
	static char data[4096];

	pmbench_keep(data);
	PMBENCH_LOOP_WITH(b, memset(data, 1, sizeof(data))) {
		NOPS(5);
	}
}

#ifdef __x86_64__
#define IMULS(count)                                                                               \
	PMBENCH(imul##count, b)                                                                    \
	{                                                                                          \
		uint64_t value = 3;                                                                \
                                                                                                   \
		PMBENCH_LOOP(b) {                                                                  \
			__asm__ volatile(".rept " #count "\nimul %0, %0\n.endr" : "+r"(value));    \
		}                                                                                  \
	}

IMULS(1)
IMULS(100)
#endif

/* The harness's own count of iterations, against the body's. */
PMBENCH(passes, b)
{
	uint64_t passes = 0;

	PMBENCH_LOOP(b) {
		passes++;
		pmbench_opaque(passes);
	}
	pmbench_checksum(b, passes, pmbench_iterations(b));
}

PMBENCH(passes_stepped, b)
{
	uint64_t steps = 0, passes = 0;

	PMBENCH_LOOP_WITH(b, steps++) {
		pmbench_opaque(passes);
		passes++;
		pmbench_opaque(passes);
	}
	pmbench_checksum(b, passes, pmbench_iterations(b));
	pmbench_checksum(b, steps, passes);
}

/* The library has a function of this name too, which takes far more than five instructions. */
__attribute__((noinline)) long random(void);

long random(void)
{
	NOPS(3);
	return 4;
}

PMBENCH(namesake, b)
{
	long (*function)(void) = random;

	pmbench_opaque(function);
	PMBENCH_LOOP(b) {
		pmbench_keep(function());
	}
	pmbench_checksum(b, (uint64_t)function(), 4);
}

int known_data = 1;
void nine_nops(size_t size);

void nine_nops(size_t size)
{
	(void)size;
	NOPS(9);
}

/* Few instructions, but far from quick. */
PMBENCH(slow_fill, b)
{
	size_t bytes = 32 << 20;
	char *data = pmbench_buffer(b, bytes);

	PMBENCH_LOOP(b) {
		memset(data, 1, bytes);
	}
}

PMBENCH(slow_sleep, b)
{
	PMBENCH_LOOP(b) {
		poll(NULL, 0, 5);
	}
}
