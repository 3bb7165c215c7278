#include <string.h>

#include "base/error.h"
#include "run/module.h"
#include "run/select.h"

/* Loading is not a case, so a short --timeout does not apply to it in full. */
#define LOAD_SECONDS_MIN 2

static int describe_run(struct settings *settings, const struct options *options)
{
	int err = pmb_cpu_order(&settings->cpus, options->cpu);

	if (!err && options->node >= 0)
		err = pmb_node_check(options->node);
	if (err)
		return err;
	if (options->call && strlen(options->call) >= sizeof(settings->call))
		return pmb_fail(-E2BIG, "--call takes a name of at most %d bytes",
				PMB_SYMBOL_MAX - 1);
	snprintf(settings->call, sizeof(settings->call), "%s", options->call ? options->call : "");
	settings->events = options->events;
	settings->engine = options->engine;
	settings->node = options->node;
	settings->huge_pages = options->huge_pages;
	PMB_EACH(event, settings->events.events, settings->events.count) {
		if (options->engine == ENGINE_EXACT &&
		    (event->work >= 0 || event->model >= 0 || event->is_cycles))
			event->encoded = false;
	}
	return 0;
}

static int resolve_modules(struct suite *suite)
{
	const struct options *options = suite->options;

	if (options->linked && options->operand_count)
		return pmb_fail(-EINVAL,
				"unexpected argument '%s'; this program runs its own "
				"benchmarks, which --filter chooses from",
				options->operands[0]);
	if (!options->linked && !options->operand_count)
		return pmb_fail(-EINVAL, "no module given; try pmbench ./kernel.so, or see --help");
	suite->module_count = options->linked ? 1 : options->operand_count;
	suite->modules = PMB_NEW(&suite->arena, struct suite_module, suite->module_count);
	if (!suite->modules)
		return -ENOMEM;
	suite->modules[0] = (struct suite_module){ .name = "", .path = "" };
	for (size_t i = 0; i < options->operand_count; i++) {
		char path[PATH_MAX];
		int err = pmb_module_resolve(options->operands[i], path);

		if (err)
			return err;
		suite->modules[i].name = options->operands[i];
		suite->modules[i].path = pmb_arena_text(&suite->arena, path);
	}
	return 0;
}

static int start_lane(struct suite *suite, struct lane *lane, const struct suite_module *module,
		      bool load_in_worker, struct catalogue *catalogue)
{
	const struct options *options = suite->options;
	struct settings *settings = suite->settings;
	int err;

	pmb_host_stop(&lane->host);
	*lane = (struct lane){ .module = module, .load_in_worker = load_in_worker };
	snprintf(settings->module, sizeof(settings->module), "%s", module->path);
	settings->load_in_worker = load_in_worker;
	err = pmb_host_start(&lane->host, settings, !options->linked && !options->list,
			     PMB_MAX(options->timeout, LOAD_SECONDS_MIN), catalogue, &suite->arena);
	if (err)
		pmb_host_stop(&lane->host);
	return err && *module->name ? pmb_fail(err, "%s: %s", module->name, pmb_error()) : err;
}

static int stand_in_for_call(struct suite *suite, struct catalogue *catalogue)
{
	static const size_t no_size;
	struct catalogue_entry *entry = PMB_NEW(&suite->arena, struct catalogue_entry, 1);

	if (!entry)
		return -ENOMEM;
	*entry = (struct catalogue_entry){
		.name = suite->options->call,
		.file = "",
		.compiler = "",
		.values = &no_size,
		.value_count = 1,
		.kind = suite->options->size_count ? PMBENCH_SIZES_ : PMBENCH_PLAIN_,
		.optimized = true,
	};
	catalogue->entries = entry;
	catalogue->count = 1;
	return 0;
}

static int read_catalogues(struct suite *suite)
{
	int err = 0;

	/* Backwards, so that the host which is left is the one that is needed first. */
	for (size_t i = suite->module_count; !err && i-- > 0;) {
		struct suite_module *module = &suite->modules[i];

		err = start_lane(suite, &suite->lanes[0], module, false, &module->catalogue);
		if (!err && suite->options->call)
			err = stand_in_for_call(suite, &module->catalogue);
	}
	return err;
}

int pmb_suite_open(struct suite *suite, const struct options *options)
{
	size_t lanes = options->counts_only && !options->list ? options->jobs : 1;
	struct catalogue again;
	int err;

	*suite = (struct suite){ .options = options };
	suite->settings = PMB_NEW(&suite->arena, struct settings, 1);
	suite->lanes = PMB_NEW(&suite->arena, struct lane, lanes);
	if (suite->arena.failed)
		return -ENOMEM;
	suite->lane_count = lanes;
	err = resolve_modules(suite);
	if (!err)
		err = describe_run(suite->settings, options);
	if (!err)
		err = read_catalogues(suite);
	/* A program's hosts are plain forks: make them before the run has used its heap. */
	for (size_t i = 1; !err && options->linked && i < lanes; i++)
		err = start_lane(suite, &suite->lanes[i], suite->modules, false, &again);
	return err ? err : pmb_select_cases(suite);
}

void pmb_suite_close(struct suite *suite)
{
	PMB_EACH(lane, suite->lanes, suite->lane_count)
		pmb_host_stop(&lane->host);
	pmb_arena_free(&suite->arena);
}

static uint64_t amount_at(struct amount amount, uint64_t size)
{
	return amount.times_size ? amount.factor * size : amount.factor;
}

struct job pmb_suite_job(const struct suite *suite, const struct suite_case *one)
{
	bool threaded = one->entry->kind == PMBENCH_THREADS_;

	return (struct job){
		.benchmark = (size_t)(one->entry - one->module->catalogue.entries),
		.size = threaded ? 0 : one->value,
		.threads = threaded ? (unsigned int)one->value : 1,
		.items = amount_at(suite->options->items, one->value),
		.bytes = amount_at(suite->options->bytes, one->value),
		.timeout = suite->options->timeout,
	};
}

int pmb_suite_submit(struct suite *suite, struct lane *lane, const struct suite_case *one,
		     const struct job *job)
{
	bool load_in_worker = job->layout || one->module->catalogue.has_threads;
	struct job placed = *job;
	struct catalogue again;

	if (!lane->host.pid || lane->module != one->module ||
	    lane->load_in_worker != load_in_worker) {
		int err = start_lane(suite, lane, one->module, load_in_worker, &again);

		if (err)
			return err;
	}
	placed.lane = (size_t)(lane - suite->lanes);
	/* A host that has died shows when its report is awaited. */
	pmb_send_all(lane->host.socket, &placed, sizeof(placed));
	return 0;
}

int pmb_suite_await(struct lane *lane, struct case_report **report, struct arena *arena)
{
	struct mailbox *mailbox;
	int err = pmb_mailbox_receive(lane->host.socket, &mailbox, arena);

	if (!err) {
		*report = &mailbox->report;
		return 0;
	}
	pmb_host_stop(&lane->host);
	*report = err == -EPIPE ? PMB_NEW(arena, struct case_report, 1) : NULL;
	if (!*report)
		return -ENOMEM;
	(*report)->finished = true;
	(*report)->verdict = VERDICT_CRASHED;
	(*report)->reason = "the process that started its worker was killed";
	return 0;
}
