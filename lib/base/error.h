/* Failures travel as a negative errno, with one line for the user kept beside it per thread. */
#ifndef PMB_BASE_ERROR_H
#define PMB_BASE_ERROR_H

#include <errno.h>

#include "base/macros.h"

/* Room for any one-line explanation, wherever it is kept in place. */
#define PMB_REASON_MAX 512

/* The arguments may include pmb_error() itself, to add context. errno is left alone. */
void pmb_set_error(const char *format, ...) PMB_PRINTF(1, 2);

/* Record the cause and the remedy, and evaluate to `code`: return pmb_fail(-EINVAL, "..."); */
#define pmb_fail(code, ...) (pmb_set_error(__VA_ARGS__), (code))
#define pmb_no_memory() pmb_fail(-ENOMEM, "out of memory")

/* Valid until this thread's next failure. */
const char *pmb_error(void);

#endif
