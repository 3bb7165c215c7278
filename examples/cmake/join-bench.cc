// A module, for the pmbench command.
#include <pmbench.h>

#include "join.hh"

PMBENCH_SIZES(join, b, 10, 1000)
{
	std::vector<std::string> parts(pmbench_size(b), "part");

	pmbench_items(b, parts.size());
	pmbench_limit(b, "instructions", 1000 + 100.0 * static_cast<double>(parts.size()));

	PMBENCH_LOOP(b) {
		pmbench_keep(join(parts));
	}
}
