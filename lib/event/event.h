/* Event names and sets, turned into what the kernel, the exact engine and the models count. */
#ifndef PMB_EVENT_EVENT_H
#define PMB_EVENT_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/counts.h"

#define PMB_EVENTS_MAX 64
#define PMB_EVENT_NAME_MAX 160
#define PMB_DEFAULT_EVENTS "cycles,instructions,branch-misses,llc-misses"

struct event_encoding {
	uint32_t type;
	uint64_t config, config1, config2;
	bool user, kernel; /* The modes that are counted. */
};

/* Plain data, so that it can be copied to another process. An event may have several sources. */
struct event {
	char name[PMB_EVENT_NAME_MAX]; /* Its key in a result. */
	bool is_cycles;		       /* Can be estimated from the clock. */
	int work;		       /* The work_count that gives it, or -1. */
	int model;		       /* The model_count that stands in for it, or -1. */
	bool encoded;		       /* The kernel may be able to count it, as `encoding`. */
	struct event_encoding encoding;
	char native[PMB_EVENT_NAME_MAX]; /* What this CPU really counts for it, for the record. */
};

/* Time is always measured, so it is a flag and not an entry. */
struct event_list {
	bool names_time;
	size_t count;
	struct event events[PMB_EVENTS_MAX];
};

/*
 * Add the events and sets of a comma-separated list to `list`, which starts out zeroed; repeats
 * are dropped. An unknown name fails with the nearest known one in the message.
 */
int pmb_events_parse(struct event_list *list, const char *text);

#endif
