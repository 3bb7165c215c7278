#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/size.h"
#include "result/result.h"
#include "result/schema.h"

#define RESAVE "restore it, or write it again with --save"

static int decode(struct arena *arena, const struct type *type, json_t *json, void *value);

/* The message grows leftwards into a path as the failure travels up: ".work.branches is not". */
static int expected(const char *what)
{
	return pmb_fail(-EINVAL, " is not %s", what);
}

static int in_member(int err, const char *key)
{
	return err == -EINVAL ? pmb_fail(err, ".%.60s%s", key, pmb_error()) : err;
}

static int in_element(int err, size_t index)
{
	return err == -EINVAL ? pmb_fail(err, "[%zu]%s", index, pmb_error()) : err;
}

static int decode_whole(json_t *json, uint64_t max, uint64_t *number)
{
	const char *digits = json_string_value(json);
	double real = json_real_value(json);

	if (json_is_integer(json) && json_integer_value(json) >= 0)
		*number = (uint64_t)json_integer_value(json);
	else if (json_is_real(json) && real >= 0 && real < 0x1p64 && real == floor(real))
		*number = (uint64_t)real;
	else if (!digits || pmb_size_parse(digits, number))
		return expected("a whole number");
	return *number <= max ? 0 : expected("in range");
}

static int decode_unsigned(const struct type *type, json_t *json, void *value)
{
	uint64_t max = type->size == sizeof(uint64_t) ? UINT64_MAX : UINT32_MAX, number = 0;
	int err = decode_whole(json, type->kind == KIND_INDEX ? INT_MAX : max, &number);

	pmb_type_set_unsigned(type, value, number);
	return err;
}

static int decode_choice(const struct type *type, json_t *json, void *value)
{
	const char *name = json_string_value(json);
	int index = name ? pmb_name_index(type->names, type->count, name) : -1;

	if (index < 0)
		return expected("a name that this pmbench knows");
	pmb_type_set_unsigned(type, value, (uint64_t)index);
	return 0;
}

static int decode_fields(struct arena *arena, const struct type *type, json_t *json, char *owner)
{
	PMB_EACH(field, type->fields, type->count) {
		json_t *member = field->key ? json_object_get(json, field->key) : json;
		bool required = field->flags & FIELD_REQUIRED;
		int err = 0;

		if (!member && required)
			err = pmb_fail(-EINVAL, " is missing");
		else if (member && (required || !json_is_null(member)))
			err = decode(arena, field->type, member, owner + field->offset);
		if (err)
			return field->key ? in_member(err, field->key) : err;
	}
	return 0;
}

static int decode_named(struct arena *arena, const struct type *type, json_t *json, char *items)
{
	for (size_t i = 0; i < type->count; i++) {
		json_t *member = json_object_get(json, type->names[i]);
		char *item = items + i * type->element->size;
		int err = member ? decode(arena, type->element, member, item) : 0;

		if (err)
			return in_member(err, type->names[i]);
		if (!member && type->sparse)
			*(double *)item = 0;
	}
	return 0;
}

static int decode_item(struct arena *arena, const struct type *element, const char *key,
		       json_t *json, struct list *list)
{
	void *item = pmb_arena_append(arena, &list->items, &list->count, element->size);

	if (!item)
		return -ENOMEM;
	pmb_type_clear(element, item);
	if (key)
		*(const char **)item = pmb_arena_text(arena, key);
	return decode(arena, element, json, item);
}

static int decode_list(struct arena *arena, const struct type *type, json_t *json, void *value)
{
	struct list list = { 0 };
	const char *key;
	json_t *member;
	size_t index;
	int err;

	if (json_object_size(json) > PMB_RESULT_FIGURES_MAX)
		return pmb_fail(-EINVAL, " has over %d figures", PMB_RESULT_FIGURES_MAX);
	json_object_foreach(json, key, member) {
		if ((err = decode_item(arena, type->element, key, member, &list)))
			return in_member(err, key);
	}
	json_array_foreach(json, index, member) {
		if ((err = decode_item(arena, type->element, NULL, member, &list)))
			return in_element(err, index);
	}
	memcpy(value, &list, sizeof(list));
	return 0;
}

static int decode(struct arena *arena, const struct type *type, json_t *json, void *value)
{
	switch (type->kind) {
	case KIND_TEXT:
	case KIND_MESSAGE:
	case KIND_OBJECT:
		if (!json_is_string(json))
			return expected("a string");
		*(const char **)value = pmb_arena_text(arena, json_string_value(json));
		return 0;
	case KIND_FLAG:
		*(bool *)value = json_is_true(json);
		return json_is_boolean(json) ? 0 : expected("true or false");
	case KIND_INDEX:
	case KIND_UNSIGNED:
		return decode_unsigned(type, json, value);
	case KIND_CHOICE:
		return decode_choice(type, json, value);
	case KIND_NUMBER:
	case KIND_DURATION:
		*(double *)value = json_is_null(json) ? NAN : json_number_value(json);
		return json_is_number(json) || json_is_null(json) ? 0 : expected("a number");
	case KIND_LIST:
		return json_is_array(json) ? decode_list(arena, type, json, value)
					   : expected("an array");
	default:
		if (!json_is_object(json))
			return expected("an object");
		return type->kind == KIND_STRUCT  ? decode_fields(arena, type, json, value)
		       : type->kind == KIND_NAMED ? decode_named(arena, type, json, value)
						  : decode_list(arena, type, json, value);
	}
}

static int decode_benchmarks(struct result *result, json_t *array)
{
	json_t *member;
	size_t index;

	json_array_foreach(array, index, member) {
		struct benchmark *benchmark = pmb_result_add(result, "");
		int err;

		if (!benchmark)
			return -ENOMEM;
		benchmark->position = result->selection.shards ? 0 : index;
		if ((err = decode(&result->arena, &pmb_benchmark_type, member, benchmark)))
			return in_member(in_element(err, index), "benchmarks");
		if (!*benchmark->family)
			benchmark->family = benchmark->name;
	}
	return 0;
}

static int check_selection(const struct selection *selection)
{
	bool valid = selection->shards ? selection->shard >= 1 : !selection->merged_count;

	PMB_EACH(shard, selection->merged, selection->merged_count)
		valid = valid && *shard >= 1 && *shard <= selection->shards;
	if (!valid || selection->shard > selection->shards)
		return pmb_fail(-EINVAL, ".selection names a share that does not exist");
	return 0;
}

static int decode_result(struct result *result, json_t *root, const char *path)
{
	double format = json_number_value(json_object_get(root, "format"));
	json_t *benchmarks = json_object_get(root, "benchmarks");
	const char *twice;
	int err;

	if (format > PMB_RESULT_FORMAT)
		return pmb_fail(
			-ENOTSUP,
			"%s has format %g, which is newer than this pmbench's %d; upgrade pmbench",
			path, format, PMB_RESULT_FORMAT);
	if (format != PMB_RESULT_FORMAT || !json_is_array(benchmarks))
		return pmb_fail(-EINVAL, "%s is not a pmbench result; write one with --save", path);
	if (json_array_size(benchmarks) > PMB_RESULT_CASES_MAX)
		return pmb_fail(-E2BIG, "%s has over %d cases, the most that a result may hold",
				path, PMB_RESULT_CASES_MAX);
	result->version = "";
	if ((err = decode(&result->arena, &pmb_result_type, root, result)) ||
	    (err = check_selection(&result->selection)) ||
	    (err = decode_benchmarks(result, benchmarks)))
		return err == -EINVAL
			       ? pmb_fail(err, "%s is damaged: %s; " RESAVE, path, pmb_error())
			       : err;
	if ((twice = pmb_result_index(result)))
		return pmb_fail(-EINVAL, "%s has the case '%.200s' twice; " RESAVE, path, twice);
	return result->arena.failed ? pmb_no_memory() : 0;
}

struct input {
	int fd;
	int error;
	size_t total;
	char start[4];
};

/* Jansson's source of bytes. A byte-order mark becomes white space. */
static size_t read_some(void *buffer, size_t size, void *data)
{
	struct input *input = data;
	size_t done = 0;
	ssize_t count;

	do {
		count = TEMP_FAILURE_RETRY(read(input->fd, (char *)buffer + done, size - done));
		done += count > 0 ? (size_t)count : 0;
	} while (count > 0 && !input->total && done < sizeof(input->start));
	if (count < 0 || input->total + done > PMB_RESULT_BYTES_MAX) {
		input->error = count < 0 ? errno : EFBIG;
		return (size_t)-1;
	}
	if (!input->total) {
		memcpy(input->start, buffer, PMB_MIN(done, sizeof(input->start)));
		if (memcmp(input->start, "\xef\xbb\xbf", 3) == 0)
			memset(buffer, ' ', 3);
	}
	input->total += done;
	return done;
}

static int explain_refusal(const struct input *input, const json_error_t *error, const char *path)
{
	enum json_error_code code = json_error_code(error);

	if (input->error == EFBIG)
		return pmb_fail(-EFBIG, "%s is over %s, the most that a result may take", path,
				pmb_size_text(PMB_RESULT_BYTES_MAX).text);
	if (input->error)
		return pmb_fail(-input->error, "cannot read %s: %s", path, strerror(input->error));
	if (!input->total)
		return pmb_fail(-EINVAL, "%s is empty; " RESAVE, path);
	if (!memcmp(input->start, "\xff\xfe", 2) || !memcmp(input->start, "\xfe\xff", 2))
		return pmb_fail(-EINVAL, "%s is in UTF-16; save it as UTF-8", path);
	if (code == json_error_stack_overflow)
		return pmb_fail(-E2BIG, "%s is not a pmbench result: it nests over %d levels deep",
				path, JSON_PARSER_MAX_DEPTH);
	if (error->position <= (int)sizeof(input->start) && *input->start != '{')
		return pmb_fail(-EINVAL, "%s is not a pmbench result; write one with --save", path);
	if (code == json_error_premature_end_of_input ||
	    (code == json_error_invalid_syntax && (size_t)error->position == input->total))
		return pmb_fail(-EINVAL, "%s is truncated at line %d; " RESAVE, path, error->line);
	if (strstr(error->text, "'<'"))
		return pmb_fail(-EINVAL, "%s has a merge conflict or markup at line %d; " RESAVE,
				path, error->line);
	/* The rest of Jansson's message quotes the file, which may hold anything. */
	return pmb_fail(
		-EINVAL, "%s is not valid JSON at line %d: %.*s; " RESAVE, path, error->line,
		(int)(strstr(error->text, " near ") ? strstr(error->text, " near ") - error->text
						    : INT_MAX),
		error->text);
}

static int parse(json_t **root, const char *path)
{
	struct input input = { .fd = open(path, O_RDONLY | O_CLOEXEC) };
	json_error_t error = { 0 };
	struct stat status;

	*root = NULL;
	if (input.fd < 0 || fstat(input.fd, &status))
		input.error = errno;
	else if ((uint64_t)status.st_size > PMB_RESULT_BYTES_MAX)
		input.error = EFBIG;
	else
		*root = json_load_callback(read_some, &input, JSON_REJECT_DUPLICATES, &error);
	if (input.fd >= 0)
		close(input.fd);
	return *root && !input.error ? 0 : explain_refusal(&input, &error, path);
}

int pmb_result_load(struct result **result, const char *path)
{
	json_t *root;
	int err = parse(&root, path);

	*result = NULL;
	if (!err && !(err = pmb_result_new(result)) && (err = decode_result(*result, root, path))) {
		pmb_result_free(*result);
		*result = NULL;
	}
	json_decref(root);
	return err;
}
