AM_CPPFLAGS = $(PMBENCH_CFLAGS) $(CMOCKA_CFLAGS)

check_PROGRAMS = words-test words-bench
words_test_SOURCES = words-test.c words.c words.h
words_test_LDADD = $(PMBENCH_LIBS) $(CMOCKA_LIBS)
words_bench_SOURCES = words-bench.c words.c words.h
words_bench_LDADD = $(PMBENCH_LIBS)

TESTS = words-test

# The benchmarks' limits always apply. Run `make baseline` and commit the file to have
# `make check` fail whenever the code does more work than it did then.
BASELINE = $(srcdir)/baseline.json
check-local: words-bench
	./words-bench --counts-only $$(test ! -e $(BASELINE) || echo --baseline $(BASELINE))
baseline: words-bench
	./words-bench --counts-only --save $(BASELINE)
.PHONY: baseline
