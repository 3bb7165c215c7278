/* The table of every case's warm and cold figures. */
#include <string.h>

#include "report/html.h"
#include "report/text.h"

struct column {
	const char *event;
	enum source source; /* Of every figure in it that has a value, unless it is `mixed`. */
	bool mixed;
	const char *reason; /* Why a figure in it is unavailable, or NULL. */
};

struct table {
	FILE *file;
	struct column *columns;
	size_t count;
	bool rates, links;
};

void pmb_html_verdict(FILE *file, enum verdict verdict)
{
	const char *start = verdict == VERDICT_OK	 ? "good\">✓"
			    : verdict == VERDICT_SKIPPED ? "soft\">–"
							 : "bad\">✗";

	pmb_html(file, "<span class=\"%m&nbsp;%s</span>", start, pmb_verdict_names[verdict]);
}

void pmb_html_figure(FILE *file, const struct figure *figure, bool with_source)
{
	const struct short_text interval = pmb_interval_text(figure);

	pmb_html(file, "<td>%s", pmb_figure_text(figure).text);
	if (*interval.text)
		pmb_html(file, " <small>%s</small>", interval.text);
	if (with_source && pmb_figure_known(figure))
		pmb_html(file, " <small>%s</small>", pmb_source_names[figure->source]);
}

static struct column *column_for(struct table *table, const char *event, struct arena *arena)
{
	struct column *added;

	PMB_EACH(column, table->columns, table->count) {
		if (strcmp(column->event, event) == 0)
			return column;
	}
	if (table->count == PMB_RESULT_FIGURES_MAX ||
	    !(added = PMB_APPEND(arena, table->columns, table->count)))
		return NULL;
	added->event = event;
	return added;
}

static void add_columns(struct table *table, const struct pass *pass, struct arena *arena)
{
	PMB_EACH(figure, pass->figures, pass->figure_count) {
		struct column *column = column_for(table, figure->event, arena);

		if (!column)
			return;
		if (!pmb_figure_known(figure))
			column->reason = figure->reason;
		else if (column->source == SOURCE_UNAVAILABLE)
			column->source = figure->source;
		else if (column->source != figure->source)
			column->mixed = true;
	}
}

static void put_rate(FILE *file, const struct benchmark *benchmark, const struct pass *pass)
{
	const struct figure *time = pmb_pass_find(pass, "time");
	const double amount = (double)(benchmark->bytes ? benchmark->bytes : benchmark->items);

	fputs("<td>", file);
	if (amount > 0 && pmb_figure_known(time) && benchmark->verdict == VERDICT_OK)
		pmb_html(file, "%m%s", time->at_most ? "≥ " : "",
			 pmb_rate_text(amount / time->value * 1e9, benchmark->bytes ? "B" : "")
				 .text);
}

static void put_pass(const struct table *table, const struct benchmark *benchmark,
		     const struct pass *pass)
{
	pmb_html(table->file, "<td class=\"left soft\">%m",
		 pass == &benchmark->warm ? "warm" : "cold");
	PMB_EACH(column, table->columns, table->count)
		pmb_html_figure(table->file, pmb_pass_find(pass, column->event), column->mixed);
	if (table->rates)
		put_rate(table->file, benchmark, pass);
}

static void put_case(const struct table *table, const struct benchmark *benchmark, size_t index)
{
	const bool warm = benchmark->warm.figure_count, cold = benchmark->cold.figure_count;
	FILE *file = table->file;

	pmb_html(file, "<tbody><tr><th class=\"name\" rowspan=\"%z\">", (size_t)(warm && cold) + 1);
	if (table->links)
		pmb_html(file, "<a href=\"#case%z\">%s</a>", index, benchmark->name);
	else
		pmb_html(file, "%s", benchmark->name);
	if (benchmark->verdict != VERDICT_OK) {
		fputs("<br>", file);
		pmb_html_verdict(file, benchmark->verdict);
	}
	if (warm)
		put_pass(table, benchmark, &benchmark->warm);
	if (warm && cold)
		fputs("<tr>", file);
	if (cold)
		put_pass(table, benchmark, &benchmark->cold);
	fputs("</tbody>\n", file);
}

void pmb_html_table(FILE *file, const struct result *result, bool links, struct arena *arena)
{
	struct table table = { .file = file, .links = links };

	PMB_EACH(benchmark, result->benchmarks, result->benchmark_count) {
		add_columns(&table, &benchmark->warm, arena);
		add_columns(&table, &benchmark->cold, arena);
		table.rates |= !result->counts_only && (benchmark->bytes || benchmark->items > 1);
	}
	fputs("<div class=\"scroll\"><table class=\"wide\"><thead><tr><th class=\"name\">case<th>",
	      file);
	PMB_EACH(column, table.columns, table.count)
		pmb_html(file, "<th>%s<small>%s</small>", column->event,
			 column->mixed ? "" : pmb_source_names[column->source]);
	pmb_html(file, "%m</thead>\n", table.rates ? "<th>rate<small>clock</small>" : "");
	for (size_t i = 0; i < result->benchmark_count; i++)
		put_case(&table, &result->benchmarks[i], i);
	fputs("</table></div>\n", file);
	PMB_EACH(column, table.columns, table.count) {
		if (column->reason)
			pmb_html(file, "<p><small>n/a under %s: %s</small></p>\n", column->event,
				 column->reason);
	}
}
