lib_libcore_la_SOURCES += \
	lib/stats/stats.c \
	lib/stats/stats.h \
	lib/run/alternate.c \
	lib/run/alternate.h \
	lib/run/baton.c \
	lib/run/baton.h \
	lib/run/collect.c \
	lib/run/collect.h \
	lib/run/command.c \
	lib/run/figures.c \
	lib/run/figures.h \
	lib/run/host.c \
	lib/run/host.h \
	lib/run/job.h \
	lib/run/mailbox.c \
	lib/run/mailbox.h \
	lib/run/module.c \
	lib/run/module.h \
	lib/run/options.c \
	lib/run/options.h \
	lib/run/plan.c \
	lib/run/plan.h \
	lib/run/progress.c \
	lib/run/progress.h \
	lib/run/run.c \
	lib/run/run.h \
	lib/run/select.c \
	lib/run/select.h \
	lib/run/serve.c \
	lib/run/suite.c \
	lib/run/suite.h \
	lib/run/worker/body.c \
	lib/run/worker/body.h \
	lib/run/worker/bystanders.c \
	lib/run/worker/bystanders.h \
	lib/run/worker/calls.c \
	lib/run/worker/calls.h \
	lib/run/worker/count.c \
	lib/run/worker/count.h \
	lib/run/worker/layout.c \
	lib/run/worker/layout.h \
	lib/run/worker/outcome.c \
	lib/run/worker/outcome.h \
	lib/run/worker/rounds.c \
	lib/run/worker/rounds.h \
	lib/run/worker/series.c \
	lib/run/worker/series.h \
	lib/run/worker/team.c \
	lib/run/worker/team.h \
	lib/run/worker/worker.c \
	lib/run/worker/worker.h

bin_PROGRAMS += pmbench
pmbench_SOURCES += tools/commands.h tools/compare.c tools/main.c

check_PROGRAMS += tests/unit/base tests/unit/stats
RUN_TESTS = tests/cli/compare.bats tests/cli/faults.bats tests/cli/input.bats tests/cli/manual.bats \
	tests/cli/run.bats \
	tests/cli/threads.bats
TESTS += tests/unit/base tests/unit/stats $(RUN_TESTS)
EXTRA_DIST += $(RUN_TESTS) quickstart examples/kernel.c tests/modules/barriers.c \
	tests/modules/chain.c tests/modules/chase.c tests/modules/faults.c tests/modules/known.c \
	tests/modules/threads.c

BENCHES += tests/bench/harness tests/bench/compare
EXTRA_DIST += tests/bench/common.bash tests/bench/compare tests/bench/harness tests/bench/kernels.c \
	tests/bench/kernels.h tests/bench/kernels-gbench.cc
