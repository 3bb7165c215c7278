/* The definitions in event files: those built into the library, then the user's. */
#ifndef PMB_EVENT_CATALOG_H
#define PMB_EVENT_CATALOG_H

#include "base/arena.h"
#include "event/event.h"

struct event_file {
	const char *name;
	const char *text;
};

/* Generated from events/. Ends with a NULL name. */
extern const struct event_file pmb_shipped_event_files[];

struct definition {
	const char *name;
	const char *value; /* One event, or a set's list. */
	const char *about; /* The line's comment, or "". */
	const char *file;
	unsigned int line;
	bool is_set;
	bool expanding, expanded;
};

/* Starts out zeroed but for `cpu`. Everything in it belongs to `arena`. */
struct catalog {
	const char *cpu; /* Only the sections that match it are kept. */
	struct definition *definitions;
	size_t count;
	struct arena arena;
};

/* Add one file's text. A definition replaces an earlier one of the same name. */
int pmb_catalog_add(struct catalog *catalog, const char *file, const char *text);

/* Add the shipped files, then those that PMBENCH_EVENT_FILES lists. */
int pmb_catalog_load(struct catalog *catalog);

/* NULL if there is none. Letter case does not matter. */
struct definition *pmb_catalog_find(const struct catalog *catalog, const char *name);

/* pmb_events_parse(), with the definitions given. A catalog serves one list. */
int pmb_events_parse_with(struct event_list *list, const char *text, struct catalog *catalog);

#endif
