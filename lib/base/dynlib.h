/*
 * Libraries that are opened on first use. Linking them would add milliseconds to every start,
 * and would put their own dependencies, zlib among them, in the way of a module's.
 */
#ifndef PMB_BASE_DYNLIB_H
#define PMB_BASE_DYNLIB_H

#include <stddef.h>

struct dynlib_symbol {
	const char *name;
	void *pointer; /* The function pointer to fill in. */
};

/* Declare a member that points to the library function of the same name, and list it. */
#define PMB_DYNLIB_MEMBER(name) __typeof__(name) *name;
#define PMB_DYNLIB_SYMBOL(table, name) { #name, &(table).name },

/* The library stays open for good. Call once, through pthread_once. */
int pmb_dynlib_load(const char *soname, const struct dynlib_symbol *symbols, size_t count);

#endif
