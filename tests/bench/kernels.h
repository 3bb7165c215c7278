/* Four small kernels, for pmbench and its peers to measure alike. C and C++. */
#ifndef BENCH_KERNELS_H
#define BENCH_KERNELS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>
#include <zstd.h>

#define KERNELS(X) X(sum) X(crc32) X(qsort) X(zstd)
#define WORDS 4096
#define SORTED 256

static uint32_t input[WORDS], output[2 * WORDS];
static ZSTD_CCtx *compressor;

static inline void kernels_prepare(void)
{
	uint32_t state = 1;

	for (size_t i = 0; i < WORDS; i++)
		input[i] = (state = state * 1664525 + 1013904223) >> 22;
	compressor = ZSTD_createCCtx();
}

static inline uint64_t kernel_sum(void)
{
	uint64_t total = 0;

	for (size_t i = 0; i < WORDS; i++)
		total += input[i];
	return total;
}

static inline uint64_t kernel_crc32(void)
{
	return crc32(0, (const Bytef *)input, sizeof(input));
}

static inline int ascending(const void *a, const void *b)
{
	return (int)*(const uint32_t *)a - (int)*(const uint32_t *)b;
}

static inline uint64_t kernel_qsort(void)
{
	memcpy(output, input, SORTED * sizeof(*input));
	qsort(output, SORTED, sizeof(*output), ascending);
	return output[0];
}

static inline uint64_t kernel_zstd(void)
{
	return ZSTD_compressCCtx(compressor, output, sizeof(output), input, sizeof(input), 1);
}

#endif
