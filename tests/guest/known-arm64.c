/* Bodies of known length. */
#include <pmbench.h>

#define NOPS(count) __asm__ volatile(".rept " #count "\nnop\n.endr")

PMBENCH(k0, b)
{
	PMBENCH_LOOP(b) {
	}
}

PMBENCH(k1, b)
{
	PMBENCH_LOOP(b) {
		NOPS(1);
	}
}

PMBENCH(k100, b)
{
	PMBENCH_LOOP(b) {
		NOPS(100);
	}
}

PMBENCH(k7, b)
{
	PMBENCH_LOOP_WITH(b, NOPS(50)) {
		NOPS(7);
	}
}

PMBENCH(k20001, b)
{
	PMBENCH_LOOP(b) {
		__asm__ volatile("mov x9, #10000\n1: subs x9, x9, #1\nb.ne 1b" ::: "x9", "cc");
	}
}
