/* Sizes as people type and read them. K, M, G and T are powers of 1024. */
#ifndef PMB_BASE_SIZE_H
#define PMB_BASE_SIZE_H

#include <stddef.h>
#include <stdint.h>

#define PMB_SIZES_MAX 1024

/* "4096", "32K", "1.5 MiB" or "0x1000", in any letter case. */
int pmb_size_parse(const char *text, uint64_t *size);

/* Sizes and doubling ranges, such as "100, 4K..64M". Repeats are dropped. */
int pmb_size_parse_list(const char *text, uint64_t sizes[PMB_SIZES_MAX], size_t *count);

/* Returned by value, so that it can be used inside a printf: pmb_size_text(n).text */
struct short_text {
	char text[32];
};

/* "512 B", "48 KiB", "1.25 MiB". */
struct short_text pmb_size_text(uint64_t bytes);

#endif
