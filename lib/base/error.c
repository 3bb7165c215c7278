#include <pmbench.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"

static _Thread_local char message[2 * PMB_REASON_MAX];

void pmb_set_error(const char *format, ...)
{
	char line[sizeof(message)];
	int saved = errno;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	memcpy(message, line, sizeof(message));
	errno = saved;
}

const char *pmb_error(void)
{
	return message;
}

const char *pmbench_last_error(void)
{
	return message;
}
