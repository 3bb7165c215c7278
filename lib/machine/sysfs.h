/* Reading the kernel's text files, without the heap. Any of them may be missing. */
#ifndef PMB_MACHINE_SYSFS_H
#define PMB_MACHINE_SYSFS_H

#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/macros.h"

#define PMB_SYS_CPU "/sys/devices/system/cpu"
#define PMB_SYS_NODE "/sys/devices/system/node"

/* The start of a file, without its last newline. False, and "", if it cannot be read. */
bool pmb_sysfs_text(char *text, size_t size, const char *path, ...) PMB_PRINTF(3, 4);

/* A file that holds one number, or a size such as "48K". `missing` if it does not. */
int64_t pmb_sysfs_number(int64_t missing, const char *path, ...) PMB_PRINTF(2, 3);

/* A file that holds a list such as "0-3,8". False, and an empty set, if it cannot be read. */
bool pmb_sysfs_list(cpu_set_t *set, const char *path, ...) PMB_PRINTF(2, 3);

/* The other way round. What does not fit is left out. */
void pmb_list_text(char *text, size_t size, const cpu_set_t *set);

/* The bytes on a line such as "MemAvailable: 12 kB" of a file in /proc, or -1. */
int64_t pmb_proc_bytes(const char *path, const char *key);

/* Call `visit` on each line of a file. Very long lines are cut. False if it cannot be read. */
bool pmb_proc_lines(const char *path, void (*visit)(const char *line, void *data), void *data);

#endif
