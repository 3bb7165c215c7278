#include "model/cache.h"

bool pmb_cache_init(struct cache *cache, const struct cache_shape *shape, struct arena *arena)
{
	uint64_t lines = shape->size / shape->line;

	*cache = (struct cache){ .hints = PMB_NEW(arena, uint32_t, CACHE_HINTS),
				 .sets = lines / shape->ways,
				 .set_ways = shape->ways,
				 .shift = (unsigned int)__builtin_ctz(shape->line) };
	cache->ways = PMB_NEW(arena, struct way, lines);
	return cache->ways && cache->hints;
}

static struct way *set_of(const struct cache *cache, uint64_t line)
{
	uint64_t mask = cache->sets - 1;

	return &cache->ways[(cache->sets & mask ? line % cache->sets : line & mask) *
			    cache->set_ways];
}

bool pmb_cache_search(struct cache *cache, uint64_t line)
{
	struct way *set = set_of(cache, line), *chosen = set;
	uint64_t earliest = UINT64_MAX;
	bool hit;

	/* One pass without a branch: the line itself ranks before even an empty way. */
	for (struct way *way = set; way < set + cache->set_ways; way++) {
		uint64_t rank = (way->used + 1) & -(uint64_t)(way->tag != line + 1);

		chosen = rank < earliest ? way : chosen;
		earliest = rank < earliest ? rank : earliest;
	}
	hit = earliest == 0;
	*chosen = (struct way){ line + 1, ++cache->clock };
	cache->hints[line % CACHE_HINTS] = (uint32_t)(chosen - cache->ways);
	return hit;
}

void pmb_cache_evict(struct cache *cache, uint64_t line)
{
	struct way *set = set_of(cache, line);

	for (struct way *way = set; way < set + cache->set_ways; way++) {
		if (way->tag == line + 1)
			*way = (struct way){ 0 };
	}
}
