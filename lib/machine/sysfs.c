#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "machine/sysfs.h"

#define PATH_BYTES 512
#define FILE_BYTES 4096

PMB_PRINTF(3, 0)
static bool read_text(char *text, size_t size, const char *format, va_list arguments)
{
	char path[PATH_BYTES];
	ssize_t length;
	int fd;

	text[0] = '\0';
	vsnprintf(path, sizeof(path), format, arguments);
	if ((fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return false;
	text[length > 0 && text[length - 1] == '\n' ? length - 1 : length] = '\0';
	return true;
}

bool pmb_sysfs_text(char *text, size_t size, const char *path, ...)
{
	va_list arguments;
	bool found;

	va_start(arguments, path);
	found = read_text(text, size, path, arguments);
	va_end(arguments);
	return found;
}

int64_t pmb_sysfs_number(int64_t missing, const char *path, ...)
{
	va_list arguments;
	char text[32], *end;
	int64_t number;

	va_start(arguments, path);
	read_text(text, sizeof(text), path, arguments);
	va_end(arguments);
	number = strtoll(text, &end, 0);
	if (end == text)
		return missing;
	return *end == 'K' ? number * 1024 : number;
}

bool pmb_sysfs_list(cpu_set_t *set, const char *path, ...)
{
	char text[FILE_BYTES], *next = text;
	va_list arguments;
	bool found;

	va_start(arguments, path);
	found = read_text(text, sizeof(text), path, arguments);
	va_end(arguments);
	CPU_ZERO(set);
	while (*next >= '0' && *next <= '9') {
		size_t first = strtoul(next, &next, 10);
		size_t last = *next == '-' ? strtoul(next + 1, &next, 10) : first;

		for (; first <= last && first < CPU_SETSIZE; first++)
			CPU_SET(first, set);
		next += *next == ',';
	}
	return found;
}

void pmb_list_text(char *text, size_t size, const cpu_set_t *set)
{
	size_t used = 0;

	text[0] = '\0';
	for (size_t last = 0; last < CPU_SETSIZE && used + sizeof(",1022-1023") <= size; last++) {
		size_t first = last;

		if (!CPU_ISSET(first, set))
			continue;
		while (CPU_ISSET(last + 1, set))
			last++;
		used += (size_t)snprintf(text + used, size - used, used ? ",%zu" : "%zu", first);
		if (last > first)
			used += (size_t)snprintf(text + used, size - used, "-%zu", last);
	}
}

bool pmb_proc_lines(const char *path, void (*visit)(const char *line, void *data), void *data)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[FILE_BYTES];
	bool visited = false; /* The start of the line in hand has been visited already. */
	size_t kept = 0;
	ssize_t length;

	if (fd < 0)
		return false;
	while ((length = TEMP_FAILURE_RETRY(read(fd, text + kept, sizeof(text) - 1 - kept))) > 0) {
		char *line = text, *end = text + kept + length, *newline;

		for (; (newline = memchr(line, '\n', (size_t)(end - line))); line = newline + 1) {
			*newline = '\0';
			if (!visited)
				visit(line, data);
			visited = false;
		}
		kept = (size_t)(end - line);
		memmove(text, line, kept);
		if (kept == sizeof(text) - 1) {
			text[kept] = '\0';
			if (!visited)
				visit(text, data);
			visited = true;
			kept = 0;
		}
	}
	close(fd);
	return length == 0;
}

int64_t pmb_proc_bytes(const char *path, const char *key)
{
	char text[FILE_BYTES];
	const char *found;

	pmb_sysfs_text(text, sizeof(text), "%s", path);
	found = strstr(text, key);
	return found ? strtoll(found + strlen(key), NULL, 10) * 1024 : -1;
}
