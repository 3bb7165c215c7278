/* The command line, which the command's subcommands and pmbench_main share. */
#ifndef PMB_RUN_OPTIONS_H
#define PMB_RUN_OPTIONS_H

#include <stdio.h>

#include "base/size.h"
#include "event/event.h"
#include "report/report.h"

enum engine {
	ENGINE_AUTO,
	ENGINE_PMU,
	ENGINE_EXACT,
};

/* --items or --bytes: a number, or a multiple of the case's size. */
struct amount {
	uint64_t factor;
	bool times_size;
};

struct options {
	struct arena arena;
	const char **operands; /* Modules or files. Strings are borrowed from argv. */
	size_t operand_count;
	bool help, version, list;

	struct event_list events;
	bool events_named; /* By --events: they are then counted whatever it costs. */
	bool warm, cold, counts_only;
	enum engine engine;
	const char *cache_model; /* Like the other strings, NULL if it was not given. */
	bool miss_causes;

	const char *filter, *call;
	uint64_t sizes[PMB_SIZES_MAX];
	size_t size_count;
	struct amount items, bytes;
	unsigned int shard, shards;

	int cpu, node; /* -1 to let pmbench choose. */
	bool huge_pages;
	double timeout;
	unsigned int jobs;

	const struct report_format *format; /* NULL for the subcommand's own. */
	const char *output, *save, *baseline;
	double tolerance;
	bool plot;

	/* For a subcommand to set after parsing. */
	bool linked;		    /* Run this program's own benchmarks, not modules. */
	bool models;		    /* Run the models even if no event needs them. */
	enum profile_detail detail; /* The least that is wanted, whatever the format. */
	const char *progress;	    /* Put before the case's name on the progress line. */
};

/* argv[0] is skipped and nothing is reordered. The caller frees `options`, on failure too. */
int pmb_options_parse(struct options *options, int argc, char **argv);
void pmb_options_free(struct options *options);

void pmb_options_help(FILE *file);

#endif
