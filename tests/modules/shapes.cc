// Control flow and names that a profile must get right. Tests find lines by their comments.
#include <algorithm>
#include <csetjmp>
#include <vector>

#include "kernels.h"

namespace shapes
{

template <typename T>
__attribute__((always_inline)) inline void visit(const T *values, size_t count)
{
	for (size_t i = 0; i < count; i++) // the inlined loop
		pmbench_keep(values[i]);
}

struct counter {
	uint64_t total;

	__attribute__((noinline)) void operator()(size_t count)
	{
		for (size_t i = 0; i < count; i++) { // the member's loop
			total += i;
			pmbench_clobber();
		}
	}
};

} // namespace shapes

PMBENCH(inlined, b)
{
	const int *values = BUFFER(b, int, 100);
	size_t count = 100;

	PMBENCH_LOOP(b) {
		pmbench_opaque(count);
		shapes::visit(values, count);
	}
}

PMBENCH(member, b)
{
	shapes::counter counter = {};

	PMBENCH_LOOP(b) {
		counter(unknown(50));
	}
}

NOINLINE void raise_if(bool wanted)
{
	if (wanted)
		throw 1;
}

// Every trip goes through a landing pad.
PMBENCH(always_throws, b)
{
	PMBENCH_LOOP(b) {
		for (uint64_t i = 0, count = unknown(5); i < count; i++) {
			try {
				raise_if(unknown(1));
				break;
			} catch (int) {
				pmbench_clobber();
			}
		}
	}
}

PMBENCH(throws_without_loop, b)
{
	uint64_t turn = 0;

	PMBENCH_LOOP(b) {
		try {
			raise_if(turn % 2);
		} catch (int) {
			pmbench_clobber();
		}
		try {
			raise_if(++turn % 2);
		} catch (int) {
			pmbench_clobber();
		}
	}
}

static std::jmp_buf landing;

NOINLINE void leave()
{
	std::longjmp(landing, 1);
}

NOINLINE void jump_repeatedly(uint64_t count)
{
	for (volatile uint64_t i = 0; i < count; i = i + 1) {
		if (!setjmp(landing))
			leave();
	}
}

PMBENCH(long_jumps, b)
{
	PMBENCH_LOOP(b) {
		jump_repeatedly(unknown(6));
	}
}

PMBENCH(vectorised, b)
{
	typedef uint32_t lanes __attribute__((vector_size(16)));
	lanes *values = BUFFER(b, lanes, 16384);

	PMBENCH_LOOP(b) {
		for (uint64_t i = 0, count = unknown(16384); i < count; i++) // the vector loop
			values[i] += values[i];
	}
}

PMBENCH(containers, b)
{
	PMBENCH_LOOP(b) {
		std::vector<uint64_t> values;

		for (uint64_t i = 0; i < 200; i++)
			values.push_back(mix(i));
		std::sort(values.begin(), values.end());
		pmbench_keep(values.data());
	}
}
