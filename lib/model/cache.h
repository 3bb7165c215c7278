/* One set-associative cache that evicts the least recently used line, addressed by line number. */
#ifndef PMB_MODEL_CACHE_H
#define PMB_MODEL_CACHE_H

#include "base/arena.h"
#include "machine/caches.h"

/* A line is stored plus 1, so that untouched memory is an empty cache. */
struct way {
	uint64_t tag;
	uint64_t used; /* When. */
};

#define CACHE_HINTS 4096

struct cache {
	struct way *ways;
	uint32_t *hints; /* The way that a line was last found in, by its low bits. */
	uint64_t clock;
	uint64_t sets;
	uint32_t set_ways;
	unsigned int shift; /* From an address to a line. */
};

bool pmb_cache_init(struct cache *cache, const struct cache_shape *shape, struct arena *arena);

/* True on a hit. A line that misses is brought in. */
bool pmb_cache_search(struct cache *cache, uint64_t line);

void pmb_cache_evict(struct cache *cache, uint64_t line);

/* The way to look in first. It nearly always has the line if the cache does. */
static inline struct way *hinted_way(const struct cache *cache, uint64_t line)
{
	return &cache->ways[cache->hints[line % CACHE_HINTS]];
}

static inline bool cache_use(struct cache *cache, uint64_t line)
{
	struct way *way = hinted_way(cache, line);

	if (way->tag != line + 1)
		return pmb_cache_search(cache, line);
	way->used = ++cache->clock;
	return true;
}

#endif
