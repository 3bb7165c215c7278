lib_libcore_la_SOURCES += \
	lib/result/decode.c lib/result/decode.h \
	lib/result/json.c lib/result/json.h \
	lib/result/load.c \
	lib/result/merge.c \
	lib/result/name-table.c lib/result/name-table.h \
	lib/result/number.c lib/result/number.h \
	lib/result/output.c lib/result/output.h \
	lib/result/result.c lib/result/result.h \
	lib/result/schema.c lib/result/schema.h \
	lib/result/type.c \
	lib/result/utf8.c lib/result/utf8.h \
	lib/result/write.c \
	lib/judge/gate-counts.c \
	lib/judge/gate-growth.c \
	lib/judge/gate-objects.c \
	lib/judge/gate-pair.c lib/judge/gate-pair.h \
	lib/judge/gate.c lib/judge/gate.h \
	lib/report/format.c lib/report/report.h \
	lib/report/bmf.c lib/report/csv.c lib/report/gbench.c lib/report/go.c \
	lib/report/junit.c lib/report/markdown.c lib/report/tap.c \
	lib/report/grid.c lib/report/grid.h \
	lib/report/metric.c lib/report/metric.h \
	lib/report/sheet.c lib/report/formats.h \
	lib/report/summary.c lib/report/summary.h \
	lib/report/table-detail.c lib/report/table-matrix.c lib/report/table.c lib/report/table.h \
	lib/report/text.c lib/report/text.h

pmbench_SOURCES += tools/report.c

check_PROGRAMS += tests/unit/baseline tests/unit/result tests/fuzz/replay
tests_fuzz_replay_SOURCES = tests/fuzz/replay.c tests/fuzz/targets.c tests/fuzz/targets.h
RESULT_TESTS = tests/cli/formats.bats tests/cli/gate.bats tests/cli/report.bats
TESTS += tests/unit/baseline tests/unit/result tests/fuzz/replay $(RESULT_TESTS)
BENCHES += tests/bench/gate
EXTRA_DIST += $(RESULT_TESTS) tests/bench/gate tests/fixtures tests/modules/gated.c \
	tests/fuzz/corpus tests/fuzz/run tests/fuzz/words.dict

fuzz:
	@$(TEST_DIRS) $(srcdir)/tests/fuzz/run $(TARGETS)
clean-fuzz:
	rm -rf fuzz
distclean-local: clean-fuzz
.PHONY: fuzz clean-fuzz
