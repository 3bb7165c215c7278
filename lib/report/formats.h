/* The formats that other programs read, and what they share. */
#ifndef PMB_REPORT_FORMATS_H
#define PMB_REPORT_FORMATS_H

#include <jansson.h>

#include "report/report.h"

report_fn pmb_report_bmf, pmb_report_csv, pmb_report_gbench, pmb_report_go, pmb_report_junit,
	pmb_report_markdown, pmb_report_tap;

struct sheet {
	FILE *file;
	struct arena arena; /* Emptied between cases. */
	size_t written;	    /* For the format to count its records in. */
	void *data;
	bool failed;
};

/* Call `put` for each case, until the file fails. */
int pmb_sheet_fill(struct sheet *sheet, const struct result *result,
		   void (*put)(struct sheet *sheet, const struct benchmark *benchmark));

/* A case in lines of words: its figures with their sources, how it compared, and its notes. */
void pmb_sheet_lines(struct sheet *sheet, const struct benchmark *benchmark,
		     void (*put)(FILE *file, const char *line));

/* The case's name, with "/cold" after it for that pass. */
const char *pmb_sheet_series_name(struct sheet *sheet, const struct benchmark *benchmark,
				  bool cold);

/* These two take over `value`. The key and the text may be any bytes. */
void pmb_sheet_set(struct sheet *sheet, json_t *object, const char *key, json_t *value);
void pmb_sheet_dump(struct sheet *sheet, json_t *value);
json_t *pmb_sheet_string(struct sheet *sheet, const char *text);

#endif
