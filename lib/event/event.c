#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "event/generic.h"
#include "event/known.h"
#include "event/pfm.h"

#define SEPARATORS ", \t\r\n"
#define NESTING_MAX 16

struct parser {
	struct event_list *list;
	struct catalog *catalog;
	unsigned int depth;
	bool located; /* The error already says which line of which file is at fault. */
};

static int add_list(struct parser *parser, const char *text);
static int resolve(struct parser *parser, const char *name, struct event *event);

static void set_name(char name[PMB_EVENT_NAME_MAX], const char *text)
{
	*stpncpy(name, text, PMB_EVENT_NAME_MAX - 1) = '\0';
}

bool pmb_event_is_software(const struct event *event)
{
	uint32_t type = event->encoding.type;

	return event->encoded && (type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT ||
				  type == PERF_TYPE_BREAKPOINT);
}

/* These happen inside the kernel. With it left out they open, and always read 0. */
static bool happens_in_kernel(const struct event_encoding *encoding)
{
	if (encoding->type == PERF_TYPE_SOFTWARE)
		return encoding->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
		       encoding->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
		       encoding->config >= PERF_COUNT_SW_CGROUP_SWITCHES;
	return encoding->type == PERF_TYPE_TRACEPOINT;
}

/* Say which other sources can give the event called `name`, if any can. */
static void set_meaning(struct event *event, const char *name)
{
	int work = pmb_name_index(pmb_work_names, WORK_COUNT, name);
	int model = pmb_name_index(pmb_model_names, MODEL_COUNT, name);
	bool is_cycles = strcmp(name, "cycles") == 0;

	if (work >= 0 || model >= 0 || is_cycles) {
		event->work = work;
		event->model = model;
		event->is_cycles = is_cycles;
	}
}

static void encode_for_user(struct event *event, const char *name, uint32_t type, uint64_t config)
{
	event->encoded = true;
	event->encoding = (struct event_encoding){ .type = type, .config = config, .user = true };
	set_name(event->name, name);
	set_name(event->native, name);
}

static bool encode_raw(const char *name, struct event *event)
{
	size_t digits = strspn(name + 1, "0123456789abcdefABCDEF");
	char canonical[20];
	uint64_t config;

	if (!strchr("rR", name[0]) || digits == 0 || digits > 16 || name[1 + digits])
		return false;
	config = strtoull(name + 1, NULL, 16);
	snprintf(canonical, sizeof(canonical), "r%0*" PRIx64, (int)digits, config);
	encode_for_user(event, canonical, PERF_TYPE_RAW, config);
	return true;
}

static int encode_generic(struct parser *parser, const struct generic_event *generic,
			  struct event *event)
{
	struct generic_event first;
	int status = 0;

	if (!generic->is_synonym) {
		encode_for_user(event, generic->name, generic->type, generic->config);
		return 0;
	}
	for (size_t i = 0; pmb_generic_event(i, &first); i++) {
		if (first.type == generic->type && first.config == generic->config)
			break;
	}
	status = resolve(parser, first.name, event);
	set_name(event->name, generic->name);
	return status;
}

/* Expand a set, or else resolve the event that a definition stands for. */
static int follow(struct parser *parser, struct definition *definition, struct event *event)
{
	int status = 0;

	if (definition->expanding)
		return pmb_fail(-ELOOP, "'%s' is defined by itself; name other events",
				definition->name);
	if (parser->depth == NESTING_MAX)
		return pmb_fail(-ELOOP, "definitions nest more than %d deep; flatten them",
				NESTING_MAX);
	definition->expanding = true;
	parser->depth++;
	if (definition->is_set)
		status = add_list(parser, definition->value);
	else if (strcasecmp(definition->value, "none") != 0)
		status = resolve(parser, definition->value, event);
	parser->depth--;
	definition->expanding = false;
	definition->expanded = true;
	if (status == 0 || parser->located)
		return status;
	parser->located = true;
	return pmb_fail(status, "%s:%u: %s", definition->file, definition->line, pmb_error());
}

/* -ENOENT, with no message, if the name needs libpfm4. */
static int resolve_plain(struct parser *parser, const char *name, struct event *event)
{
	struct definition *definition = pmb_catalog_find(parser->catalog, name);
	const char *own = pmb_own_name(name);
	struct generic_event generic;
	int status = 0;

	if (strcasecmp(name, "time") == 0 || (definition && definition->is_set))
		return pmb_fail(-EINVAL, "'%s' can only stand by itself in a list or a set", name);
	if (definition) {
		status = follow(parser, definition, event);
		set_name(event->name, definition->name);
	} else if (pmb_generic_find(name, &generic)) {
		status = encode_generic(parser, &generic, event);
	} else if (!own && !encode_raw(name, event)) {
		return -ENOENT;
	}
	if (own) {
		set_name(event->name, own);
		set_meaning(event, own);
	}
	return status;
}

/* perf's :u, :k and :uk. -ENOENT, with no message, if the name needs libpfm4. */
static int resolve_with_modes(struct parser *parser, const char *name, struct event *event)
{
	const char *modes = strchr(name, ':');
	char base[PMB_EVENT_NAME_MAX];
	int status;

	if (!modes)
		return resolve_plain(parser, name, event);
	if (modes == name || !strpbrk(modes, "ukUK") || modes[strspn(modes, ":ukUK")])
		return -ENOENT;
	snprintf(base, sizeof(base), "%.*s", (int)(modes - name), name);
	status = resolve_plain(parser, base, event);
	if (status < 0)
		return status;
	event->encoding.user = strpbrk(modes, "uU");
	event->encoding.kernel = strpbrk(modes, "kK");
	modes = !event->encoding.kernel ? ":u" : event->encoding.user ? ":uk" : ":k";
	strncat(event->name, modes, sizeof(event->name) - strlen(event->name) - 1);
	if (event->encoding.kernel) {
		/* The engine and the models do not see the kernel. */
		event->work = event->model = -1;
		event->is_cycles = false;
	}
	return 0;
}

static int resolve(struct parser *parser, const char *name, struct event *event)
{
	char note[PMB_REASON_MAX] = "";
	int status;

	if (strlen(name) >= PMB_EVENT_NAME_MAX)
		return pmb_fail(-ENAMETOOLONG, "event '%.20s...' is longer than %d characters",
				name, PMB_EVENT_NAME_MAX - 1);
	status = resolve_with_modes(parser, name, event);
	if (status != -ENOENT)
		return status;
	set_name(event->name, name);
	status = pmb_pfm_encode(name, event);
	if (status == 0 || status == -EINVAL)
		return status;
	if (status != -ENOENT)
		snprintf(note, sizeof(note), "%s", pmb_error());
	return pmb_unknown_event(parser->catalog, name, note);
}

static int add_event(struct parser *parser, const char *name)
{
	struct event event = { .work = -1, .model = -1 };
	struct event_list *list = parser->list;
	int status = resolve(parser, name, &event);

	if (status < 0)
		return status;
	if (event.encoded && happens_in_kernel(&event.encoding))
		event.encoding.kernel = true;
	PMB_EACH(listed, list->events, list->count) {
		if (strcasecmp(listed->name, event.name) == 0)
			return 0;
	}
	if (list->count == PMB_EVENTS_MAX)
		return pmb_fail(-E2BIG, "more than %d events; measure them in several runs",
				PMB_EVENTS_MAX);
	list->events[list->count++] = event;
	return 0;
}

static int add_name(struct parser *parser, const char *name)
{
	struct definition *definition = pmb_catalog_find(parser->catalog, name);

	if (definition && definition->is_set)
		return definition->expanded ? 0 : follow(parser, definition, NULL);
	if (strcasecmp(name, "time") != 0)
		return add_event(parser, name);
	parser->list->names_time = true;
	return 0;
}

static int add_list(struct parser *parser, const char *text)
{
	int status = 0;

	text += strspn(text, SEPARATORS);
	if (!*text)
		return pmb_fail(-EINVAL, "the event list is empty; try cycles,instructions");
	while (*text && status == 0) {
		size_t length = strcspn(text, SEPARATORS);
		char name[PMB_EVENT_NAME_MAX + 1] = ""; /* Room for one too many, to be refused. */

		memcpy(name, text, PMB_MIN(length, PMB_EVENT_NAME_MAX));
		status = add_name(parser, name);
		text += length + strspn(text + length, SEPARATORS);
	}
	return status;
}

int pmb_events_parse_with(struct event_list *list, const char *text, struct catalog *catalog)
{
	return add_list(&(struct parser){ .list = list, .catalog = catalog }, text);
}

int pmb_events_parse(struct event_list *list, const char *text)
{
	struct cpu_id cpu = pmb_events_cpu_id();
	struct catalog catalog = { .cpu = cpu.text };
	int status = pmb_catalog_load(&catalog);

	if (status == 0)
		status = pmb_events_parse_with(list, text, &catalog);
	pmb_arena_free(&catalog.arena);
	return status;
}
