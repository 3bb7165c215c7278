#include <stddef.h>

#include "model/predictor.h"

#define COUNTER_MIN (-4)
#define COUNTER_MAX 3

/* As on real cores, a branch stays out of the history until it has gone both ways. */
enum branch_state {
	UNSEEN,
	NEVER_TAKEN,
	ALWAYS_TAKEN,
	MOSTLY_NOT_TAKEN,
	WEAKLY_NOT_TAKEN,
	WEAKLY_TAKEN,
	MOSTLY_TAKEN,
};

/* The entries that one branch would use after the current history. */
struct candidates {
	struct prediction *entries[PREDICTOR_TABLES];
	uint16_t tags[PREDICTOR_TABLES];
};

static uint64_t mix(uint32_t site, uint64_t history)
{
	return (history * 0xbf58476d1ce4e5b9 + site) * 0x9e3779b97f4a7c15;
}

static void remember(struct predictor *predictor, uint64_t outcome, unsigned int bits)
{
	predictor->history[1] = predictor->history[1] << bits | predictor->history[0] >> (64 - bits);
	predictor->history[0] = predictor->history[0] << bits | outcome;
}

/* The tables look back 8, 32 and 128 outcomes. */
static struct candidates candidates_for(struct predictor *predictor, uint32_t site)
{
	uint64_t recent = predictor->history[0], older = predictor->history[1];
	const uint64_t histories[PREDICTOR_TABLES] = {
		(uint8_t)recent, (uint32_t)recent,
		(recent ^ recent >> 29) + (older ^ older >> 31) * 0x94d049bb133111eb
	};
	struct candidates candidates;

	for (size_t i = 0; i < PREDICTOR_TABLES; i++) {
		uint64_t hash = mix(site, histories[i]);

		candidates.entries[i] = &predictor->tables[i][hash >> (64 - PREDICTOR_INDEX_BITS)];
		candidates.tags[i] = (uint16_t)(hash >> 36) | 1;
	}
	return candidates;
}

/* After a miss, claim an entry with a longer history; one that is useful gets a second chance. */
static void allocate(const struct candidates *candidates, size_t first, bool taken)
{
	for (size_t i = first; i < PREDICTOR_TABLES; i++) {
		struct prediction *entry = candidates->entries[i];

		if (!entry->useful) {
			*entry = (struct prediction){ candidates->tags[i], taken ? 0 : -1, 0 };
			return;
		}
		entry->useful = 0;
	}
}

static bool predict_varying(struct predictor *predictor, uint8_t *state, uint32_t site, bool taken)
{
	struct candidates candidates = candidates_for(predictor, site);
	bool usual = *state >= WEAKLY_TAKEN, guess = usual;
	size_t longest = 0;

	for (size_t i = 0; i < PREDICTOR_TABLES; i++)
		longest = candidates.entries[i]->tag == candidates.tags[i] ? i + 1 : longest;
	if (longest) {
		struct prediction *entry = candidates.entries[longest - 1];

		guess = entry->counter >= 0;
		entry->useful = guess == usual ? entry->useful : guess == taken;
		entry->counter = (int8_t)(entry->counter + (taken & (entry->counter < COUNTER_MAX)) -
					  (!taken & (entry->counter > COUNTER_MIN)));
	}
	*state = (uint8_t)(*state + (taken & (*state < MOSTLY_TAKEN)) -
			   (!taken & (*state > MOSTLY_NOT_TAKEN)));
	if (guess != taken)
		allocate(&candidates, longest, taken);
	remember(predictor, taken, 1);
	return guess != taken;
}

bool pmb_predict_direction(struct predictor *predictor, uint32_t site, bool taken)
{
	uint8_t *state = &predictor->branches[site % PREDICTOR_BRANCHES];
	uint8_t steady = taken ? ALWAYS_TAKEN : NEVER_TAKEN;

	if (*state == steady)
		return false;
	if (*state == UNSEEN) {
		*state = steady;
		return taken;
	}
	if (*state < MOSTLY_NOT_TAKEN)
		*state = taken ? MOSTLY_NOT_TAKEN : MOSTLY_TAKEN;
	return predict_varying(predictor, state, site, taken);
}

/* The last target, unless there is one for the last 24 bits of history. */
bool pmb_predict_target(struct predictor *predictor, uint32_t site, uint32_t target)
{
	uint32_t *last = &predictor->last_targets[site % PREDICTOR_TARGETS];
	uint64_t hash = mix(site, predictor->history[0] & 0xffffff);
	struct target *entry = &predictor->targets[(hash >> 48) % PREDICTOR_TARGETS];
	struct target wanted = { (uint32_t)(hash >> 16) | 1, target + 1 };
	bool missed = (entry->tag == wanted.tag ? entry->target : *last) != wanted.target;

	if (missed && *last)
		*entry = wanted;
	if (*last != wanted.target)
		remember(predictor, mix(target, 0) >> 61, 3);
	*last = wanted.target;
	return missed;
}
