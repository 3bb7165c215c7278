/* Every way for a benchmark to go wrong, and one that does not. */
#include <pmbench.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define WORK __asm__ volatile("nop\nnop\nnop")

#define IN_LOOP(name, ...)                                                                         \
	PMBENCH(name, b)                                                                           \
	{                                                                                          \
		PMBENCH_LOOP(b) {                                                                  \
			WORK;                                                                      \
			__VA_ARGS__;                                                               \
		}                                                                                  \
	}

#ifdef CRASH_ON_LOAD
__attribute__((constructor)) static void crash_on_load(void)
{
	raise(SIGSEGV);
}
#endif

__attribute__((noinline)) static void poke(void)
{
	int *nowhere = (int *)16;

	pmbench_opaque(nowhere);
	*nowhere = 1;
}

__attribute__((noinline)) static void descend(size_t depth)
{
	char frame[512];

	pmbench_keep(&frame[0]);
	if (depth)
		descend(depth - 1);
	pmbench_clobber();
}

/* Named, so that the tests can look for what is left. */
static void linger(void)
{
	const char *name = getenv("LINGER_NAME");

	prctl(PR_SET_NAME, name ? name : "linger");
	signal(SIGTERM, SIG_IGN);
	for (;;)
		pause();
}

IN_LOOP(segfault, poke())
IN_LOOP(abort, abort())
IN_LOOP(exit, exit(0))
IN_LOOP(overflow, descend(SIZE_MAX))
IN_LOOP(hang, linger())
IN_LOOP(spin, for (;;) WORK)
IN_LOOP(break, break)
IN_LOOP(return, return )
IN_LOOP(closes, for (int file = 0; file < 64; file++) close(file))
IN_LOOP(floods, puts("not a result"))
IN_LOOP(buffer_in_loop, pmbench_buffer(b, 64))

PMBENCH(forks, b)
{
	for (int child = 0; child < 2; child++) {
		if (fork() != 0)
			continue;
		if (child)
			setsid();
		linger();
	}
	PMBENCH_LOOP(b) {
		WORK;
	}
}

PMBENCH(huge, b)
{
	pmbench_buffer(b, (size_t)1 << 46);
}

PMBENCH(no_loop, b)
{
}

PMBENCH(two_loops, b)
{
	PMBENCH_LOOP(b) {
		WORK;
	}
	PMBENCH_LOOP(b) {
		WORK;
	}
}

PMBENCH(skips, b)
{
	pmbench_skip(b, "not today");
}

PMBENCH(fails, b)
{
	pmbench_fail(b, "no input");
}

PMBENCH(wrong, b)
{
	PMBENCH_LOOP(b) {
		WORK;
	}
	pmbench_checksum(b, 41, 42);
}

IN_LOOP(healthy, WORK)
