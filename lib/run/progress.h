/* One line on standard error that says what is running, if that is a terminal. */
#ifndef PMB_RUN_PROGRESS_H
#define PMB_RUN_PROGRESS_H

#include <stddef.h>

/* `prefix` may be NULL. */
void pmb_progress_show(const char *prefix, size_t done, size_t total, const char *name);
void pmb_progress_clear(void);

#endif
