#include "exact/borrow.h"

void pmb_hold(struct exact *engine, int reg, uint64_t live)
{
	if (live & ~(uint64_t)engine->carry.held & REGISTER_BIT(reg))
		pmb_arch_spill(engine, reg);
	engine->carry.held |= (uint32_t)REGISTER_BIT(reg);
}

int pmb_borrow(struct exact *engine, uint64_t avoid, uint64_t live)
{
	static const uint8_t order[] = { ARCH_BORROW_ORDER };
	uint64_t used = engine->fragment ? engine->fragment->block->uses : 0;
	uint64_t held = engine->carry.held;
	const uint64_t choices[] = { held & ~used, held, ~live, ~used, EVERYTHING };

	PMB_EACH(choice, choices, PMB_LENGTH(choices)) {
		PMB_EACH(reg, order, PMB_LENGTH(order)) {
			if (*choice & ~avoid & REGISTER_BIT(*reg)) {
				pmb_hold(engine, *reg, live);
				return *reg;
			}
		}
	}
	pmb_give_up(engine, "it runs an instruction that leaves the exact engine no register");
}

void pmb_release(struct exact *engine, uint64_t registers)
{
	for (uint64_t rest = registers & engine->carry.held; rest; rest &= rest - 1)
		pmb_arch_reload(engine, __builtin_ctzll(rest));
	engine->carry.held &= ~(uint32_t)registers;
}

void pmb_hold_as(struct exact *engine, const struct fragment *fragment, uint64_t live)
{
	pmb_release(engine, live & ~(uint64_t)fragment->carry.held);
	for (uint32_t rest = fragment->carry.held; rest; rest &= rest - 1)
		pmb_hold(engine, __builtin_ctz(rest), live);
}
