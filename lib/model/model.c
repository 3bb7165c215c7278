/* The caches as a hierarchy, the branch predictor, and the streams that drive them. */
#include "base/error.h"
#include "model/cache.h"
#include "model/feed.h"
#include "model/lines.h"
#include "model/predictor.h"

#define NOTE_BATCH 512

struct level {
	struct cache cache;
	struct line_set seen; /* These two only for causes. */
	struct shadow shadow;
};

struct model {
	struct arena arena;
	struct model_options options;
	struct model_totals totals;
	struct level levels[CACHE_LEVEL_COUNT];
	struct line_set footprint;
	uint64_t streamed_line; /* Plus 1. Stores to it are being combined. */
	bool has_one_line_size;
	struct predictor *predictor;
};

static bool init_caches(struct model *model)
{
	const struct cache_shape *shapes = model->options.geometry.levels;

	for (size_t i = 0; i < CACHE_LEVEL_COUNT; i++) {
		struct level *level = &model->levels[i];

		if (!pmb_cache_init(&level->cache, &shapes[i], &model->arena) ||
		    (model->options.causes &&
		     !pmb_shadow_init(&level->shadow, (uint32_t)(shapes[i].size / shapes[i].line),
				      &model->arena)))
			return false;
	}
	model->has_one_line_size = shapes[CACHE_L2].line == shapes[CACHE_L1D].line &&
				   shapes[CACHE_LLC].line == shapes[CACHE_L1D].line;
	return true;
}

int pmb_model_new(struct model **model, const struct model_options *options)
{
	int error = options->caches ? pmb_geometry_check(&options->geometry) : 0;
	struct arena arena = { 0 };
	struct model *made;

	*model = NULL;
	if (error)
		return error;
	made = PMB_NEW(&arena, struct model, 1);
	if (!made)
		return -ENOMEM;
	made->arena = arena;
	made->options = *options;
	made->predictor = PMB_NEW(&made->arena, struct predictor, options->branches);
	if (!made->predictor || (options->caches && !init_caches(made))) {
		pmb_model_free(made);
		return -ENOMEM;
	}
	*model = made;
	return 0;
}

void pmb_model_free(struct model *model)
{
	struct arena arena;

	if (!model)
		return;
	arena = model->arena;
	pmb_arena_free(&arena);
}

void pmb_model_read(const struct model *model, struct model_totals *totals)
{
	*totals = model->totals;
	totals->footprint = model->footprint.count << model->levels[CACHE_L1D].cache.shift;
}

const struct model_options *pmb_model_options(const struct model *model)
{
	return &model->options;
}

bool pmb_model_failed(const struct model *model)
{
	return model->arena.failed;
}

static void count_miss(struct model *model, unsigned int what, struct site_misses *site)
{
	model->totals.misses[what]++;
	site->counts[what]++;
}

static void find_cause(struct model *model, enum cache_level which, uint64_t line, bool hit)
{
	struct level *level = &model->levels[which];
	bool would_fit = pmb_shadow_use(&level->shadow, line);

	if (hit)
		return;
	if (pmb_line_set_add(&level->seen, line, &model->arena))
		model->totals.causes[which][MISS_COMPULSORY]++;
	else
		model->totals.causes[which][would_fit ? MISS_CONFLICT : MISS_CAPACITY]++;
}

static inline bool hits(struct model *model, enum cache_level which, uint64_t address,
			struct site_misses *site)
{
	struct cache *cache = &model->levels[which].cache;
	uint64_t line = address >> cache->shift;
	bool hit = cache_use(cache, line);

	if (model->options.causes)
		find_cause(model, which, line, hit);
	if (!hit)
		count_miss(model, which, site);
	return hit;
}

static void use_line(struct model *model, uint64_t address, struct site_misses *site)
{
	bool came_from_cache;

	if (hits(model, CACHE_L1D, address, site))
		return;
	came_from_cache = hits(model, CACHE_L2, address, site) || hits(model, CACHE_LLC, address, site);
	if (!came_from_cache || !model->has_one_line_size)
		pmb_line_set_add(&model->footprint, address >> model->levels[CACHE_L1D].cache.shift,
				 &model->arena);
}

static void flush_line(struct model *model, uint64_t address)
{
	for (enum cache_level which = CACHE_L1D; which <= CACHE_LLC; which++) {
		struct cache *cache = &model->levels[which].cache;

		pmb_cache_evict(cache, address >> cache->shift);
	}
	model->streamed_line = 0;
}

/* It goes to memory whatever the caches hold, so no size of cache would help. */
static void stream_line(struct model *model, uint64_t address, struct site_misses *site)
{
	uint64_t line = address >> model->levels[CACHE_L1D].cache.shift;

	if (model->streamed_line == line + 1)
		return;
	flush_line(model, address);
	model->streamed_line = line + 1;
	pmb_line_set_add(&model->footprint, line, &model->arena);
	for (enum cache_level which = CACHE_L1D; which <= CACHE_LLC; which++) {
		count_miss(model, which, site);
		model->totals.causes[which][MISS_COMPULSORY] += model->options.causes;
	}
}

void pmb_model_touch(struct model *model, enum touch touch, uint64_t address, uint64_t bytes,
		     struct site_misses *site)
{
	uint64_t within_line = model->options.geometry.levels[CACHE_L1D].line - 1;

	for (uint64_t end = address + bytes; address < end; address = (address | within_line) + 1) {
		hits(model, CACHE_DTLB, address, site);
		if (touch == TOUCH_CACHED)
			use_line(model, address, site);
		else if (touch == TOUCH_STREAMED)
			stream_line(model, address, site);
		else
			flush_line(model, address);
	}
}

/* The common case, with all its state in registers: one line, found where its hint says. */
static const struct access *take_hits(struct model *model, const struct access *access,
				      const struct access *end)
{
	const struct cache data = model->levels[CACHE_L1D].cache;
	const struct cache tlb = model->levels[CACHE_DTLB].cache;
	uint64_t clock = PMB_MAX(data.clock, tlb.clock);

	for (; access < end; access++) {
		uint64_t address = access->address;
		uint64_t last_line = (address + ACCESS_BYTES(access->tag) - 1) >> data.shift;
		struct way *line = hinted_way(&data, address >> data.shift);
		struct way *page = hinted_way(&tlb, address >> tlb.shift);

		if (line->tag != last_line + 1 || page->tag != (address >> tlb.shift) + 1)
			break;
		line->used = page->used = ++clock;
	}
	model->levels[CACHE_L1D].cache.clock = model->levels[CACHE_DTLB].cache.clock = clock;
	return access;
}

size_t pmb_model_access(struct model *model, const struct access *accesses, size_t count,
			struct site_misses *sites)
{
	const struct access *access = accesses, *end = accesses + count;
	bool has_shortcut = !model->options.causes &&
			    model->options.geometry.levels[CACHE_L1D].line < ACCESS_SPECIAL;

	for (; access < end; access++) {
		if (has_shortcut && (access = take_hits(model, access, end)) == end)
			break;
		if (ACCESS_BYTES(access->tag) == ACCESS_SPECIAL)
			break;
		pmb_model_touch(model, TOUCH_CACHED, access->address, ACCESS_BYTES(access->tag),
				&sites[ACCESS_SITE(access->tag)]);
	}
	return (size_t)(access - accesses);
}

static void follow_fetches(struct model *model, const uint32_t *notes, size_t count,
			   const struct step *steps, struct site_misses *sites)
{
	for (size_t i = 0; i < count; i++) {
		const struct step *step = &steps[NOTE_INDEX(notes[i])];

		hits(model, CACHE_L1I, step->address, &sites[step->site]);
	}
}

static void follow_branches(struct model *model, const uint32_t *notes, size_t count,
			    const struct step *steps, struct site_misses *sites)
{
	for (size_t i = 0; i < count; i++) {
		uint32_t site = NOTE_INDEX(notes[i]);
		bool missed;

		if (NOTE_KIND(notes[i]) == NOTE_INDIRECT) {
			const struct step *step = &steps[site];

			site = step->site;
			missed = pmb_predict_target(model->predictor, site, (uint32_t)step->address);
		} else {
			missed = pmb_predict_direction(model->predictor, site,
						       NOTE_KIND(notes[i]) == NOTE_TAKEN);
		}
		if (missed)
			count_miss(model, MODEL_BRANCH_MISSES, &sites[site]);
	}
}

void pmb_model_follow(struct model *model, const uint32_t *notes, size_t count,
		      const struct step *steps, struct site_misses *sites)
{
	if (!model->options.branches) {
		follow_fetches(model, notes, count, steps, sites);
		return;
	}
	/* Sorting the two kinds apart takes no branch, and telling them apart one by one would. */
	for (size_t done = 0; done < count; done += NOTE_BATCH) {
		uint32_t fetches[NOTE_BATCH], branches[NOTE_BATCH];
		size_t batch = PMB_MIN(count - done, NOTE_BATCH), fetch_count = 0;

		for (size_t i = 0; i < batch; i++) {
			fetches[fetch_count] = branches[i - fetch_count] = notes[done + i];
			fetch_count += NOTE_KIND(notes[done + i]) == NOTE_FETCH;
		}
		follow_fetches(model, fetches, fetch_count, steps, sites);
		follow_branches(model, branches, batch - fetch_count, steps, sites);
	}
}
