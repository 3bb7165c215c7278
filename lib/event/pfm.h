/* libpfm4's tables of each CPU's own events. The library is opened by the first call. */
#ifndef PMB_EVENT_PFM_H
#define PMB_EVENT_PFM_H

#include "event/event.h"

/* Sets the encoding and the native name. -ENOENT, with no message, if no table has the name. */
int pmb_pfm_encode(const char *name, struct event *event);

#endif
