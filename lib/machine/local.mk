lib_libcore_la_SOURCES += \
	lib/machine/caches.c lib/machine/caches.h \
	lib/machine/clock.c lib/machine/clock.h \
	lib/machine/cpu-arm64.c lib/machine/cpu-other.c lib/machine/cpu-x86_64.c lib/machine/cpu.h \
	lib/machine/evict.c lib/machine/evict.h lib/machine/flush.S \
	lib/machine/machine.c lib/machine/machine.h \
	lib/machine/memory.c lib/machine/place.c lib/machine/place.h \
	lib/machine/resident.c lib/machine/resident.h \
	lib/machine/sysfs.c lib/machine/sysfs.h

check_PROGRAMS += tests/unit/evict tests/unit/machine
TESTS += tests/unit/evict tests/unit/machine
EXTRA_DIST += tests/unit/sandbox.h

# Plots, the web page, doctor and the lab.
lib_libcore_la_SOURCES += \
	lib/report/html.c lib/report/html.h lib/report/html-case.c lib/report/html-chart.c \
	lib/report/html-page.c lib/report/html-table.c \
	lib/report/plot.h lib/report/plot-chart.c lib/report/plot-sweep.c lib/report/plot-text.c
pmbench_SOURCES += tools/doctor.c \
	tools/lab.c tools/lab.h tools/lab-answer.c tools/lab-code.c tools/lab-levels.c \
	tools/lab-memory.c tools/lab-output.c

# Each lesson's module lies beside its source, in the build tree as it does once installed.
LESSONS = associativity bandwidth branches cold-warm false-sharing frequency latency layout \
	matrix numa optimizer prefetch stride tlb
LESSON_FILES = chase.h $(LESSONS:=.c)
LAB = examples/lab/built
labexecdir = $(pkglibdir)/lab
labexec_DATA = $(LESSONS:%=$(LAB)/%.so) $(LESSON_FILES:%=$(LAB)/%)
AM_CPPFLAGS += -DPMB_BINDIR='"$(bindir)"' -DPMB_LABDIR='"$(labexecdir)"'
EXTRA_DIST += $(LESSON_FILES:%=examples/lab/%)
CLEANFILES += $(labexec_DATA)

# Not with CFLAGS: what a lesson shows must not depend on how pmbench itself is built.
$(LAB)/%.so: $(LAB)/%.c $(LAB)/chase.h lib/include/pmbench.h
	$(AM_V_CC)$(CC) -O2 -g -shared -fPIC $(WARNINGS) -ffile-prefix-map=$(abs_builddir)=. \
		-I$(srcdir)/lib/include $< -o $@

$(LAB)/%: examples/lab/%
	$(AM_V_at)$(MKDIR_P) $(LAB) && cp -f $< $@

check_PROGRAMS += tests/unit/levels tests/unit/plot
tests_unit_levels_SOURCES = tests/unit/levels.c tools/lab-levels.c
TESTS += tests/unit/levels tests/unit/plot $(SHOW_TESTS)
SHOW_TESTS = tests/cli/doctor.bats tests/cli/html.bats tests/cli/lab.bats
BENCHES += tests/bench/lab
EXTRA_DIST += $(SHOW_TESTS) tests/modules/page.c tests/bench/lab
