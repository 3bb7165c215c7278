/* x86-64's cpuid, for all of pmbench. */
#ifndef PMB_BASE_CPUID_H
#define PMB_BASE_CPUID_H

#include <cpuid.h>
#include <stdint.h>

struct leaf {
	uint32_t a, b, c, d;
};

/*
 * The nop hides it from pmb_image_dispatches(), or any program that links pmbench statically would
 * seem to choose its code by the CPU.
 */
static inline struct leaf pmb_cpuid(uint32_t number, uint32_t subleaf)
{
	struct leaf leaf;

	__asm__ __volatile__("nop; cpuid"
			     : "=a"(leaf.a), "=b"(leaf.b), "=c"(leaf.c), "=d"(leaf.d)
			     : "a"(number), "c"(subleaf));
	return leaf;
}

#endif
