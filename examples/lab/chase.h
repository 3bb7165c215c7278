/*
 * A pointer chase: a ring of nodes, each holding the address of the next. No load can start before
 * the one before it has finished, so the time per hop is the latency of wherever the nodes are.
 */
#ifndef CHASE_H
#define CHASE_H

#include <pmbench.h>

#define LINE 64	  /* Bytes in a cache line, on most machines. */
#define HOPS 2048 /* In one iteration. */

/* Marsaglia's xorshift: the same sequence in every run. */
static inline uint64_t random_number(void)
{
	static uint64_t state = 88172645463325252;

	state ^= state << 13;
	state ^= state >> 7;
	return state ^= state << 17;
}

/* Link `count` nodes that lie `stride` bytes apart, in the order of their addresses. */
static inline void *ordered_ring(char *memory, size_t count, size_t stride)
{
	for (size_t i = 0; i < count; i++)
		*(void **)(memory + i * stride) = memory + (i + 1 < count ? i + 1 : 0) * stride;
	return memory;
}

/* The same in random order: each node joins the ring after one of those before it. */
static inline void *random_ring(char *memory, size_t count, size_t stride)
{
	*(void **)memory = memory;
	for (size_t i = 1; i < count; i++) {
		void **node = (void **)(memory + i * stride);
		void **before = (void **)(memory + random_number() % i * stride);

		*node = *before;
		*before = node;
	}
	return memory;
}

static inline void *chase(void *node, size_t hops)
{
	while (hops--)
		node = *(void **)node;
	return node;
}

/* Measure HOPS hops at a time, going on from where the last iteration stopped. */
static inline void measure_chase(struct pmbench *b, void *node, size_t count)
{
	/* First let the caches settle on what they can keep of the ring. */
	node = chase(node, count < 100000 ? 2 * count : 200000);
	pmbench_items(b, HOPS);

	PMBENCH_LOOP(b) {
		node = chase(node, HOPS);
		pmbench_keep(node);
	}
}

#endif
