/* Emptying the caches before a cold round. */
#ifndef PMB_MACHINE_EVICT_H
#define PMB_MACHINE_EVICT_H

/*
 * Flush every resident line of this process, data and code, from every cache level. It causes no
 * page fault, and uses neither the heap nor a descriptor that outlives the call. Fails with the
 * reason where that cannot be done.
 */
int pmb_evict_all(void);

/* NULL, or what is sure to keep that from working. */
const char *pmb_evict_obstacle(void);

/* "clflushopt", "dc civac", ... */
const char *pmb_evict_method(void);

#endif
