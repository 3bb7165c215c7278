#include <stdexcept>
#include <string>

#include "workloads.h"

namespace
{

/* Every frame has something to destroy on the way out. */
__attribute__((noinline)) size_t descend(size_t depth, size_t value)
{
	std::string text(20 + depth, 'x');

	if (!depth)
		throw std::out_of_range(std::to_string(value));
	return descend(depth - 1, value + text.size()) + text.size();
}

} // namespace

uint64_t workload_throw(size_t times)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < times; i++) {
		try {
			sum += descend(2, i);
		} catch (const std::exception &error) {
			sum += std::stoul(error.what());
		}
	}
	return sum;
}
