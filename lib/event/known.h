/* Every name that is known, for listing and for suggestions. */
#ifndef PMB_EVENT_KNOWN_H
#define PMB_EVENT_KNOWN_H

#include "event/catalog.h"

/* pmbench's own spelling of one of its own names, or NULL. */
const char *pmb_own_name(const char *name);

/* Fail with the known name that is nearest to `name`, and with `note` unless it is "". */
int pmb_unknown_event(const struct catalog *catalog, const char *name, const char *note);

#endif
