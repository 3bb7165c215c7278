/* The truth to compare the exact engine with: the CPU itself, trapping after every instruction. */
#ifndef PMB_TESTS_STEPPER_H
#define PMB_TESTS_STEPPER_H

#include "span.h"

/* Sums over what ran, in which any change to one address's count, or one edge's, shows. */
struct digest {
	uint64_t result;
	uint64_t instructions, addresses;
	uint64_t jumps, edges; /* Without returns, and without jumps to the next instruction. */
	uint64_t rep_bytes, syscalls;
};

/* With an engine, which it resets, or else with the stepper. Returns NULL, or why it could not. */
const char *digest_stretch(struct exact *engine, stretch_fn stretch, struct digest *digest);

#endif
