# Event names, counters, the meter, and the arm64 guest that tests them.

# In the order in which they are read: a later definition replaces an earlier one.
EVENT_FILES = events/generic.events events/amd.events events/arm.events events/intel.events \
	events/sets.events
EXTRA_DIST += events/embed $(EVENT_FILES)
CLEANFILES += events/shipped.c
events/shipped.c: events/embed $(EVENT_FILES)
	$(AM_V_GEN)$(MKDIR_P) events && \
		(cd $(srcdir) && events/embed $(EVENT_FILES)) >$@.new && mv $@.new $@

nodist_lib_libcore_la_SOURCES = events/shipped.c
lib_libcore_la_SOURCES += \
	lib/event/catalog.c lib/event/catalog.h \
	lib/event/event.c lib/event/event.h \
	lib/event/generic.c lib/event/generic.h \
	lib/event/known.c lib/event/known.h \
	lib/event/pfm.c lib/event/pfm.h \
	lib/pmu/cores.c lib/pmu/cores.h \
	lib/pmu/group.c lib/pmu/group.h \
	lib/pmu/kernel.c lib/pmu/kernel.h \
	lib/pmu/pmu.c lib/pmu/pmu.h \
	lib/pmu/selftest.c lib/pmu/selftest.h \
	lib/run/meter.c lib/run/meter.h lib/run/meter-exact.c lib/run/meter-native.c
pmbench_SOURCES += tools/events.c

cmakedir = $(libdir)/cmake/pmbench
nodist_cmake_DATA = lib/cmake/pmbenchConfig.cmake lib/cmake/pmbenchConfigVersion.cmake
EXTRA_DIST += lib/cmake/pmbenchConfig.cmake.in lib/cmake/pmbenchConfigVersion.cmake.in
CLEANFILES += $(nodist_cmake_DATA)
FROM_LIBDIR = realpath -ms --relative-to='$(libdir)'
$(nodist_cmake_DATA): lib/cmake/pmbenchConfig.cmake.in lib/cmake/pmbenchConfigVersion.cmake.in \
		lib/pmbench.pc
	$(AM_V_GEN)$(MKDIR_P) lib/cmake && sed -e 's|@version[@]|$(VERSION)|' \
		-e "s|@includedir[@]|$$($(FROM_LIBDIR) '$(includedir)')|" \
		-e "s|@bindir[@]|$$($(FROM_LIBDIR) '$(bindir)')|" \
		-e "s|@libs[@]|$$(sed -n 's/^Libs.private: *//p' lib/pmbench.pc | tr -s ' ' ';')|" \
		$(srcdir)/$@.in >$@

EXTRA_DIST += examples/automake examples/cmake examples/github

check_PROGRAMS += tests/unit/counters tests/unit/event tests/unit/meter tests/unit/pmu
TESTS += tests/unit/counters tests/unit/event tests/unit/meter tests/unit/pmu
tests_unit_pmu_SOURCES = tests/unit/pmu.c tests/unit/scripted-kernel.c tests/unit/scripted-kernel.h
TESTS += tests/cli/events.bats tests/cli/library.bats
BENCHES += tests/bench/meter
EXTRA_DIST += tests/cli/events.bats tests/cli/library.bats tests/modules/metered.c \
	tests/modules/meter-in-loop.c \
	tests/bench/meter tests/bench/meter.c

# The whole folder, so that a new check needs no entry here. CHECKS chooses some by name, and
# WIDE=1 adds compilers and levels.
EXTRA_DIST += tests/guest
check-guest:
	@$(TEST_DIRS) WERROR='$(findstring -Werror,$(WARNINGS))' WIDE='$(WIDE)' \
		$(srcdir)/tests/guest/run $(CHECKS)
clean-local:
	rm -rf guest
.PHONY: check-guest
