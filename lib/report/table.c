#include "report/report.h"
#include "report/text.h"

int pmb_report_table(FILE *file, const struct result *result, const struct report_style *style)
{
	(void)style;
	PMB_EACH(benchmark, result->benchmarks, result->benchmark_count) {
		const struct pass *pass =
			benchmark->warm.figure_count ? &benchmark->warm : &benchmark->cold;

		pmb_put_text(file, benchmark->name);
		fprintf(file, "  %s  ", pmb_verdict_names[benchmark->verdict]);
		pmb_put_text(file, benchmark->reason);
		fputc('\n', file);
		PMB_EACH(figure, pass->figures, pass->figure_count)
			fprintf(file, "  %-20s %14s %14s  %s\n", figure->event,
				pmb_figure_text(pmb_pass_find(&benchmark->warm, figure->event))
					.text,
				pmb_figure_text(pmb_pass_find(&benchmark->cold, figure->event))
					.text,
				pmb_source_names[figure->source]);
	}
	return 0;
}
