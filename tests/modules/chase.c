/* One random chase over 256 KiB, in each kind of memory that a body can touch. */
#include <pmbench.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define NODES 4096

struct node {
	struct node *next;
	char padding[56];
};

static struct node *nodes[NODES];

static void chase(struct pmbench *b)
{
	uint64_t state = 1;

	for (size_t i = NODES - 1; i > 0; i--) {
		size_t other = ((state = state * 6364136223846793005 + 1) >> 33) % (i + 1);
		struct node *node = nodes[i];

		nodes[i] = nodes[other];
		nodes[other] = node;
	}
	for (size_t i = 0; i < NODES; i++)
		nodes[i]->next = nodes[(i + 1) % NODES];
	pmbench_items(b, NODES);

	PMBENCH_LOOP(b) {
		const struct node *node = nodes[0];

		for (size_t i = 0; i < NODES; i++)
			node = node->next;
		pmbench_keep(node);
	}
}

static void chase_array(struct pmbench *b, struct node *array)
{
	for (size_t i = 0; i < NODES; i++)
		nodes[i] = &array[i];
	chase(b);
}

PMBENCH(buffer, b)
{
	chase_array(b, pmbench_buffer(b, NODES * sizeof(struct node)));
}

PMBENCH(malloc, b)
{
	for (size_t i = 0; i < NODES; i++)
		nodes[i] = malloc(sizeof(struct node) - sizeof(size_t));
	chase(b);
}

PMBENCH(static, b)
{
	static struct node array[NODES];

	chase_array(b, array);
}

PMBENCH(file, b)
{
	size_t bytes = NODES * sizeof(struct node);
	FILE *file = tmpfile();

	if (!file || ftruncate(fileno(file), (off_t)bytes))
		pmbench_fail(b, "no temporary file");
	else
		chase_array(b,
			    mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0));
}
