#include "base/sort.h"
#include "base/macros.h"

const struct sort_item *pmb_sorted(struct sort_item *items, size_t count)
{
	struct sort_item *from = items, *to = items + count;
	uint64_t differing = 0;

	for (size_t i = 0; i < count; i++)
		differing |= items[i].key ^ items[0].key;
	for (unsigned int shift = 0; shift < 64; shift += 8) {
		struct sort_item *emptied = from;
		size_t starts[257] = { 0 };

		if (!(differing >> shift & 0xff))
			continue;
		for (size_t i = 0; i < count; i++)
			starts[(from[i].key >> shift & 0xff) + 1]++;
		for (size_t digit = 1; digit < PMB_LENGTH(starts); digit++)
			starts[digit] += starts[digit - 1];
		for (size_t i = 0; i < count; i++)
			to[starts[from[i].key >> shift & 0xff]++] = from[i];
		from = to;
		to = emptied;
	}
	return from;
}
