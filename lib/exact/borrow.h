/*
 * Borrowing the thread's registers for translated code. One stays held until the thread's own
 * code needs it, so that a loop pays for it once.
 */
#ifndef PMB_EXACT_BORROW_H
#define PMB_EXACT_BORROW_H

#include "exact/engine.h"

/* Take a register for the engine's use. */
void pmb_hold(struct exact *engine, int reg, uint64_t live);

/* Hold the cheapest register of ARCH_BORROW_ORDER that is not among `avoid`. */
int pmb_borrow(struct exact *engine, uint64_t avoid, uint64_t live);

/* Give these registers back to the thread. */
void pmb_release(struct exact *engine, uint64_t registers);

/* Hold just the registers that `fragment` expects. */
void pmb_hold_as(struct exact *engine, const struct fragment *fragment, uint64_t live);

/* The backend's: emit a store to the register's place in cpu.spills, or a load from it. */
void pmb_arch_spill(struct exact *engine, int reg);
void pmb_arch_reload(struct exact *engine, int reg);

#endif
