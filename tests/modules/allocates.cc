// Allocations by C++, and through an allocator of the module's own if OWN_MALLOC is defined.
#include <pmbench.h>

#include <cstdlib>
#include <new>

#ifdef OWN_MALLOC
static char pool[4096];

// With -Bsymbolic, only this module's calls come here.
extern "C" __attribute__((noinline)) void *malloc(size_t bytes) noexcept
{
	pmbench_opaque(bytes);
	return bytes <= sizeof(pool) ? pool : nullptr;
}

PMBENCH(own_malloc, b)
{
	PMBENCH_LOOP(b) {
		pmbench_keep(malloc(100));
		pmbench_keep(malloc(23));
	}
}
#else
PMBENCH(new_and_delete, b)
{
	PMBENCH_LOOP(b) {
		char *array = new char[100];
		long *one = new (std::nothrow) long;
		void *aligned = operator new(1024, std::align_val_t(256));

		pmbench_keep(array);
		pmbench_keep(one);
		pmbench_keep(aligned);
		delete[] array;
		delete one;
		operator delete(aligned, std::align_val_t(256));
	}
}

// The exception leaves operator new from within, and what follows counts again.
PMBENCH(new_throws, b)
{
	size_t huge = size_t(1) << 50;

	PMBENCH_LOOP(b) {
		pmbench_opaque(huge);
		try {
			void *never = operator new(huge);

			pmbench_keep(never);
			operator delete(never);
		} catch (const std::bad_alloc &) {
			void *small = malloc(4);

			pmbench_keep(small);
			free(small);
		}
	}
}
#endif
