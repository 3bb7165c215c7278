#include "model/lines.h"

#define CHUNK_LINES 1024

struct shadow_line {
	uint64_t line;
	uint32_t older, newer;
	uint32_t next; /* In its bucket. */
};

bool pmb_line_set_add(struct line_set *set, uint64_t line, struct arena *arena)
{
	uint64_t key = line / CHUNK_LINES, bit = (uint64_t)1 << line % 64, *word;

	if (!set->latest || set->latest_key != key) {
		set->latest_key = key;
		set->latest = pmb_hash_find(&set->chunks, key);
	}
	if (!set->latest) {
		set->latest = PMB_NEW(arena, uint64_t, CHUNK_LINES / 64);
		if (!set->latest || !pmb_hash_add(&set->chunks, key, set->latest, arena))
			return false;
	}
	word = &set->latest[line % CHUNK_LINES / 64];
	if (*word & bit)
		return false;
	*word |= bit;
	set->count++;
	return true;
}

bool pmb_shadow_init(struct shadow *shadow, uint32_t capacity, struct arena *arena)
{
	uint32_t buckets = 1;

	while (buckets < capacity)
		buckets *= 2;
	*shadow = (struct shadow){ .lines = PMB_NEW(arena, struct shadow_line, capacity + 1),
				   .capacity = capacity,
				   .mask = buckets - 1 };
	shadow->buckets = PMB_NEW(arena, uint32_t, buckets);
	return shadow->lines && shadow->buckets;
}

/* What points to the line in its bucket, or the end of that bucket. */
static uint32_t *reference_to(const struct shadow *shadow, uint64_t line)
{
	uint32_t *at = &shadow->buckets[line * 0x9e3779b97f4a7c15 >> 32 & shadow->mask];

	while (*at && shadow->lines[*at].line != line)
		at = &shadow->lines[*at].next;
	return at;
}

static void leave_ring(struct shadow_line *lines, uint32_t index)
{
	lines[lines[index].older].newer = lines[index].newer;
	lines[lines[index].newer].older = lines[index].older;
}

static uint32_t bring_in(struct shadow *shadow, uint64_t line)
{
	struct shadow_line *lines = shadow->lines;
	uint32_t index;

	if (shadow->count < shadow->capacity) {
		index = ++shadow->count;
	} else {
		index = lines[0].newer;
		leave_ring(lines, index);
		*reference_to(shadow, lines[index].line) = lines[index].next;
	}
	lines[index] = (struct shadow_line){ .line = line };
	return *reference_to(shadow, line) = index;
}

bool pmb_shadow_use(struct shadow *shadow, uint64_t line)
{
	struct shadow_line *lines = shadow->lines;
	uint32_t found = *reference_to(shadow, line),
		 index = found ? found : bring_in(shadow, line);

	if (found)
		leave_ring(lines, index);
	lines[index].older = lines[0].older;
	lines[index].newer = 0;
	lines[lines[0].older].newer = index;
	lines[0].older = index;
	return found != 0;
}
