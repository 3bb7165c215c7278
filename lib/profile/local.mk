lib_libcore_la_SOURCES += \
	lib/judge/verdict.c lib/judge/verdict.h \
	lib/judge/verdict-census.c lib/judge/verdict-census.h \
	lib/judge/verdict-scaling.c \
	lib/profile/binary.c lib/profile/binary.h \
	lib/profile/debug.c lib/profile/debug.h \
	lib/profile/dispatch.c \
	lib/profile/flow.c lib/profile/flow.h \
	lib/profile/hoisted.c \
	lib/profile/image.c lib/profile/image.h \
	lib/profile/loops.c lib/profile/loops.h \
	lib/profile/combine.c lib/profile/combine.h \
	lib/profile/profile.c lib/profile/profile.h \
	lib/profile/source.c lib/profile/source.h \
	lib/profile/symbols.c lib/profile/symbols.h \
	lib/profile/unwind.c lib/profile/unwind.h \
	lib/report/callgrind.c lib/report/callgrind.h \
	lib/report/explain.c lib/report/explain.h

pmbench_SOURCES += tools/explain.c

check_PROGRAMS += tests/unit/loops tests/unit/names tests/unit/verdict
TESTS += tests/unit/loops tests/unit/names tests/unit/verdict \
	tests/cli/profile.bats tests/cli/verdicts.bats
EXTRA_DIST += docs/explain.md docs/verdicts.md examples/traps.c \
	tests/cli/profile.bats tests/cli/verdicts.bats \
	tests/modules/honest.c tests/modules/inner-loops.awk tests/modules/kernels.h \
	tests/modules/shapes.cc tests/modules/traps.c tests/modules/trips-x86_64.S \
	tests/modules/verdicts.jq
