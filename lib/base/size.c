#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/size.h"

#define BLANKS " \t\r\n"
#define ITEM_MAX 128

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

/* The bytes in a unit such as "K" or "MiB" that is all of `text`, or 0. */
static uint64_t parse_unit(const char *text)
{
	static const char prefixes[] = "kmgt";
	const char *prefix = *text ? strchr(prefixes, tolower((unsigned char)*text)) : NULL;
	uint64_t unit = 1;

	if (prefix) {
		unit <<= 10 * (prefix - prefixes + 1);
		text += tolower((unsigned char)text[1]) == 'i' ? 2 : 1;
	}
	text += tolower((unsigned char)*text) == 'b';
	return *skip_blanks(text) ? 0 : unit;
}

int pmb_size_parse(const char *text, uint64_t *size)
{
	const char *start = skip_blanks(text);
	uint64_t whole, unit, fraction = 0, scale = 1;
	char *end;

	errno = 0;
	whole = strtoull(start, &end, strncasecmp(start, "0x", 2) ? 10 : 16);
	if (*end == '.' && isdigit((unsigned char)end[1])) {
		for (end++; isdigit((unsigned char)*end) && scale < 1000000; end++, scale *= 10)
			fraction = fraction * 10 + (uint64_t)(*end - '0');
	}
	unit = parse_unit(skip_blanks(end));
	if (!isdigit((unsigned char)*start) || !unit)
		return pmb_fail(-EINVAL, "'%s' is not a size; write it as 4096, 32K or 1MiB", text);
	/* Without a unit, 1.000 may well mean a thousand. */
	if (fraction * unit % scale || (scale > 1 && unit == 1))
		return pmb_fail(-EINVAL, "the size '%s' is not a whole number", text);
	if (errno || __builtin_mul_overflow(whole, unit, size) ||
	    __builtin_add_overflow(*size, fraction * unit / scale, size))
		return pmb_fail(-ERANGE, "the size '%s' does not fit in 64 bits", text);
	return 0;
}

static int add_size(uint64_t size, uint64_t sizes[], size_t *count)
{
	for (size_t i = 0; i < *count; i++) {
		if (sizes[i] == size)
			return 0;
	}
	if (*count == PMB_SIZES_MAX)
		return pmb_fail(-E2BIG, "a list holds at most %d sizes", PMB_SIZES_MAX);
	sizes[(*count)++] = size;
	return 0;
}

static int add_item(char *item, uint64_t sizes[], size_t *count)
{
	char *dots = strstr(item, "..");
	uint64_t size, last;
	int err;

	if (dots)
		*dots = '\0';
	if ((err = pmb_size_parse(item, &size)) ||
	    (err = pmb_size_parse(dots ? dots + 2 : item, &last)))
		return err;
	if (dots && (size == 0 || size > last))
		return pmb_fail(-EINVAL,
				"'%s..%s' is not a range; it doubles upwards, as in 4K..64M", item,
				dots + 2);
	while (!(err = add_size(size, sizes, count)) && dots && size <= last / 2)
		size *= 2;
	return err;
}

/* "1,000" would otherwise pass for the sizes 1 and 0. */
static bool is_digit_group(const char *item)
{
	return item[0] == '0' && isdigit((unsigned char)item[1]);
}

int pmb_size_parse_list(const char *text, uint64_t sizes[PMB_SIZES_MAX], size_t *count)
{
	*count = 0;
	for (const char *next = text; *next; next += *next == ',') {
		size_t length = strcspn(next, ",");
		char item[ITEM_MAX];
		int err;

		if (length >= sizeof(item))
			return pmb_fail(-EINVAL, "'%.20s...' is too long for a size", next);
		if (next != text && is_digit_group(next))
			return pmb_fail(-EINVAL,
					"commas separate the sizes in '%s'; write 1000 for 1,000",
					text);
		snprintf(item, sizeof(item), "%.*s", (int)length, next);
		if (*skip_blanks(item) && (err = add_item(item, sizes, count)))
			return err;
		next += length;
	}
	return *count ? 0
		      : pmb_fail(-EINVAL, "the list of sizes is empty; try 4096,32K or 4K..64M");
}

struct short_text pmb_size_text(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double value = (double)bytes;
	struct short_text result;
	size_t unit = 0;

	for (; value >= 1024; unit++)
		value /= 1024;
	snprintf(result.text, sizeof(result.text), value < 999.5 ? "%.3g %s" : "%.0f %s", value,
		 units[unit]);
	return result;
}
