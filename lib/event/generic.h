/* The names that perf gives to the kernel's generic hardware, cache and software events. */
#ifndef PMB_EVENT_GENERIC_H
#define PMB_EVENT_GENERIC_H

#include "event/event.h"

struct generic_event {
	char name[32];
	uint32_t type, config;
	bool is_synonym; /* Of the one before it. */
};

/* Call with 0, 1, 2, ... until it returns false. */
bool pmb_generic_event(size_t index, struct generic_event *event);

/* Letter case does not matter. */
bool pmb_generic_find(const char *name, struct generic_event *event);

#endif
