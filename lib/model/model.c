#include "model/model.h"
#include "base/arena.h"
#include "base/error.h"

struct model {
	struct arena arena;
	struct model_options options;
	struct model_totals totals;
};

int pmb_model_new(struct model **model, const struct model_options *options)
{
	struct arena arena = { 0 };
	int error = options->caches ? pmb_geometry_check(&options->geometry) : 0;

	if (error)
		return error;
	*model = PMB_NEW(&arena, struct model, 1);
	if (!*model)
		return -ENOMEM;
	**model = (struct model){ .arena = arena, .options = *options };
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
}
