# The exact engine and the models that it feeds.
lib_libcore_la_SOURCES += \
	lib/exact/exact.h lib/exact/gate.h lib/exact/tally.h \
	lib/model/cache.c lib/model/cache.h \
	lib/model/feed.h \
	lib/model/geometry.c \
	lib/model/hash.c lib/model/hash.h \
	lib/model/lines.c lib/model/lines.h \
	lib/model/model.c lib/model/model.h \
	lib/model/predictor.c lib/model/predictor.h

if ENGINE_NONE
lib_libcore_la_SOURCES += lib/exact/none.c
else
lib_libcore_la_SOURCES += \
	lib/exact/backend.h lib/exact/engine.h \
	lib/exact/borrow.c lib/exact/borrow.h \
	lib/exact/code.c lib/exact/code.h \
	lib/exact/exact.c \
	lib/exact/feed.c \
	lib/exact/harness.c \
	lib/exact/link.c \
	lib/exact/maps.c \
	lib/exact/object.c \
	lib/exact/runtime.c \
	lib/exact/signals.c \
	lib/exact/space.c \
	lib/exact/syscalls.c \
	lib/exact/tally.c
endif

include lib/exact/arm64/local.mk

if ENGINE_X86_64
lib_libcore_la_SOURCES += \
	lib/exact/x86_64/access.c \
	lib/exact/x86_64/arch.h \
	lib/exact/x86_64/connect.c \
	lib/exact/x86_64/decode.c lib/exact/x86_64/decoded.h \
	lib/exact/x86_64/emit.c lib/exact/x86_64/emit.h \
	lib/exact/x86_64/record.c \
	lib/exact/x86_64/runs.c \
	lib/exact/x86_64/switch.S \
	lib/exact/x86_64/thread.c \
	lib/exact/x86_64/translate.c
endif

span_files = tests/oracle/span.c tests/oracle/span.h
stepper_files = $(span_files) tests/oracle/stepper.c tests/oracle/stepper.h

check_PROGRAMS += tests/unit/model
TESTS += tests/unit/model

if !ENGINE_NONE
check_PROGRAMS += tests/unit/exact
TESTS += tests/unit/exact tests/cli/engine.bats tests/cli/models.bats
tests_unit_exact_SOURCES = tests/unit/exact.c tests/unit/spans.h $(span_files)
endif

if ENGINE_X86_64
check_PROGRAMS += tests/oracle/drive tests/unit/accesses tests/unit/differential
TESTS += tests/unit/accesses tests/unit/differential
tests_unit_accesses_SOURCES = tests/unit/accesses.c $(span_files)
tests_unit_differential_SOURCES = tests/unit/differential.c $(stepper_files)
tests_oracle_drive_SOURCES = tests/oracle/drive.c $(stepper_files)
tests_oracle_drive_LDADD = lib/libcore.la
endif

BENCHES += tests/bench/engine
EXTRA_DIST += tests/bench/engine tests/cli/engine.bats tests/cli/models.bats \
	tests/modules/allocates.cc tests/modules/binds.c tests/modules/harness.c \
	tests/modules/leaves.c tests/modules/misses.c \
	tests/workloads/throw.cc tests/workloads/workloads.c tests/workloads/workloads.h
