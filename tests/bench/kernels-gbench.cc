#include <benchmark/benchmark.h>

#include "kernels.h"

#define KERNEL(name)                                                                               \
	static void bench_##name(benchmark::State &state)                                          \
	{                                                                                          \
		kernels_prepare();                                                                 \
		benchmark::DoNotOptimize(input);                                                   \
		while (state.KeepRunning())                                                        \
			benchmark::DoNotOptimize(kernel_##name());                                 \
	}                                                                                          \
	BENCHMARK(bench_##name);

KERNELS(KERNEL)

BENCHMARK_MAIN();
