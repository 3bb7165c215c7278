/* The names of functions, from an ELF symbol table. */
#ifndef PMB_PROFILE_SYMBOLS_H
#define PMB_PROFILE_SYMBOLS_H

#include "profile/image.h"

struct symbol {
	uint64_t start, end;
	const char *name; /* As the linker knows it. */
	unsigned int rank;
};

struct symbols {
	struct symbol *items; /* By address. */
	size_t count;
};

/* The full table, or the exported one if that is all there is. The names stay in `image`. */
void pmb_symbols_read(struct symbols *symbols, const struct image *image, struct arena *arena);

/* NULL if no function covers `address`. */
const struct symbol *pmb_symbols_find(const struct symbols *symbols, uint64_t address);

/*
 * A name as its author wrote it: demangled, without parameters, return type or the suffix of a
 * compiler's clone, and a benchmark's function under the benchmark's name.
 */
const char *pmb_plain_name(const char *name, struct arena *arena);

/* How many leading items are at most `key`. They are sorted by a uint64_t, their first member. */
size_t pmb_count_up_to(const void *items, size_t count, size_t size, uint64_t key);

#endif
