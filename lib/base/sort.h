/* A radix sort: stable, linear, and unlike qsort sure to leave the heap alone. */
#ifndef PMB_BASE_SORT_H
#define PMB_BASE_SORT_H

#include <stddef.h>
#include <stdint.h>

struct sort_item {
	uint64_t key;
	void *value;
};

/* `items` has room for twice `count`. Returns the half in which they then lie, by key. */
const struct sort_item *pmb_sorted(struct sort_item *items, size_t count);

#endif
