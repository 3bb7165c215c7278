#include <pmbench.h>

#include "kernels.h"

#define KERNEL(name)                                                                               \
	PMBENCH(name, b)                                                                           \
	{                                                                                          \
		kernels_prepare();                                                                 \
		pmbench_keep(&input[0]);                                                           \
		PMBENCH_LOOP(b) {                                                                  \
			pmbench_keep(kernel_##name());                                             \
		}                                                                                  \
	}

KERNELS(KERNEL)
