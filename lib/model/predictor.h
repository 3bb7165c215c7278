/*
 * A branch predictor after TAGE: a counter for each branch, overruled by the entry for the longest
 * stretch of recent outcomes that has one. Branches go by site, so placement changes nothing.
 */
#ifndef PMB_MODEL_PREDICTOR_H
#define PMB_MODEL_PREDICTOR_H

#include <stdbool.h>
#include <stdint.h>

#define PREDICTOR_BRANCHES 16384
#define PREDICTOR_TABLES 3
#define PREDICTOR_INDEX_BITS 10
#define PREDICTOR_TARGETS 2048

struct prediction {
	uint16_t tag;
	int8_t counter; /* Taken unless negative. */
	uint8_t useful;
};

struct target {
	uint32_t tag, target;
};

/* A zeroed predictor knows nothing. */
struct predictor {
	uint64_t history[2]; /* The newest outcome is the first word's lowest bit. */
	uint8_t branches[PREDICTOR_BRANCHES];
	struct prediction tables[PREDICTOR_TABLES][1 << PREDICTOR_INDEX_BITS];
	uint32_t last_targets[PREDICTOR_TARGETS];
	struct target targets[PREDICTOR_TARGETS];
};

/* These learn the outcome, and return true if it was mispredicted. */
bool pmb_predict_direction(struct predictor *predictor, uint32_t site, bool taken);
bool pmb_predict_target(struct predictor *predictor, uint32_t site, uint32_t target);

#endif
