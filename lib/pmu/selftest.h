/* A counter is believed only after it has counted code whose behaviour is known. */
#ifndef PMB_PMU_SELFTEST_H
#define PMB_PMU_SELFTEST_H

#include "pmu/group.h"

/*
 * Test an enabled group. False if it does not stay on the PMU. Otherwise each member's fault is
 * NULL, or a static reason not to believe it.
 */
bool pmb_selftest(const struct group *group, const struct event_list *list,
		  const char *faults[PMB_GROUP_MAX]);

#endif
