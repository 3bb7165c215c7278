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
	bool from_table;   /* libpfm4 chose it for one kind of core; it is wrong on another. */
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

/* Counted by the kernel itself, with no PMU. */
bool pmb_event_is_software(const struct event *event);

/* What the sections of event files are matched against: "AuthenticAMD-25-17", "arm64". */
struct cpu_id {
	char text[48];
};

struct cpu_id pmb_events_cpu_id(void);

enum name_kind {
	NAME_OWN,     /* pmbench's own, or defined in an event file. */
	NAME_GENERIC, /* perf's. */
	NAME_SYNONYM, /* perf's second name for an event. */
	NAME_SET,
	NAME_NATIVE, /* libpfm4's. */
};

/* The strings last until the visit returns. */
struct event_name {
	enum name_kind kind;
	const char *name;
	const char *about; /* A set's members, a description, or "". */
};

typedef void (*event_name_fn)(const struct event_name *name, void *data);

/* Visit, once each, every name that needs no libpfm4. */
int pmb_events_each(event_name_fn visit, void *data);

/* Visit libpfm4's names for this CPU. `visit` must not parse events. */
int pmb_events_each_native(event_name_fn visit, void *data);

#endif
