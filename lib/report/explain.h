/* Where each case's instructions went: loops, functions, and code beside its source. */
#ifndef PMB_REPORT_EXPLAIN_H
#define PMB_REPORT_EXPLAIN_H

#include "report/report.h"

report_fn pmb_report_explain;

#endif
