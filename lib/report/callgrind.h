/* The profile in Callgrind's format, for callgrind_annotate and KCachegrind. */
#ifndef PMB_REPORT_CALLGRIND_H
#define PMB_REPORT_CALLGRIND_H

#include "report/report.h"

report_fn pmb_report_callgrind;

#endif
