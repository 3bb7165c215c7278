/* Printing a result, one file per format. */
#ifndef PMB_REPORT_REPORT_H
#define PMB_REPORT_REPORT_H

#include "result/result.h"

struct report_style {
	bool color;
	bool plot; /* Draw size sweeps after the table. */
	unsigned int columns;
};

typedef int report_fn(FILE *file, const struct result *result, const struct report_style *style);

struct report_format {
	const char *name;
	enum profile_detail detail; /* How much of the profile it shows. */
	report_fn *write;
};

report_fn pmb_report_table;

/* Colour and the window's width if `file` is a terminal; otherwise 80 plain columns. */
struct report_style pmb_report_style(FILE *file);

/* By name, in any letter case. NULL, with the known names in the error, if there is none. */
const struct report_format *pmb_report_format(const char *name);

/* Each format in turn; NULL after the last. */
const struct report_format *pmb_report_format_at(size_t index);

/* To the file at `path`, or to standard output if that is NULL, in colour only on a terminal. */
int pmb_report(const struct report_format *format, const struct result *result, const char *path,
	       bool plot);

#endif
