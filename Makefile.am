ACLOCAL_AMFLAGS = -I m4

WARNINGS = -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wundef -Wwrite-strings -Wvla
if WERROR
WARNINGS += -Werror
endif
AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/lib -I$(srcdir)/lib/include \
	$(JANSSON_CFLAGS) $(NUMA_CFLAGS)
AM_CFLAGS = -std=c11 -fPIC -fvisibility=hidden -pthread $(WARNINGS) -Wmissing-prototypes \
	-Wstrict-prototypes
AM_CXXFLAGS = -std=c++17 $(WARNINGS)

bin_PROGRAMS =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = lib/pmbench.map tests/run-test tests/cli/common.bash tests/unit/unit.h
EXTRA_PROGRAMS =
TESTS =
BENCHES =

# Everything is built once, into a private library that the command and the unit tests link.
noinst_LTLIBRARIES = lib/libcore.la
lib_libcore_la_SOURCES = \
	lib/base/arena.c lib/base/arena.h \
	lib/base/counts.c lib/base/counts.h \
	lib/base/dynlib.c lib/base/dynlib.h \
	lib/base/error.c lib/base/error.h \
	lib/base/macros.h \
	lib/base/size.c lib/base/size.h
lib_libcore_la_LIBADD = $(JANSSON_LIBS) $(NUMA_LIBS) $(ENGINE_LIBS) -lm -ldl

include_HEADERS = lib/include/pmbench.h
pkgconfig_DATA = lib/pmbench.pc
lib_LTLIBRARIES = lib/libpmbench.la
lib_libpmbench_la_SOURCES =
lib_libpmbench_la_LIBADD = lib/libcore.la
lib_libpmbench_la_LDFLAGS = -version-info 0:0:0 -Wl,--version-script=$(srcdir)/lib/pmbench.map \
	-Wl,-z,now

pmbench_SOURCES =
pmbench_LDADD = lib/libcore.la

# The default, which suits the unit tests.
LDADD = lib/libcore.la -lcmocka

TEST_EXTENSIONS = .bats
LOG_COMPILER = $(srcdir)/tests/run-test
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_COMPILER = $(LOG_COMPILER)
BATS_LOG_DRIVER = $(LOG_DRIVER)
TEST_DIRS = SRCDIR='$(abs_srcdir)' BUILDDIR='$(abs_builddir)'
AM_TESTS_ENVIRONMENT = export $(TEST_DIRS);

dist_man_MANS = man/pmbench.1 man/pmbench.3
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = completion/pmbench
dist_doc_DATA = README.md CHANGELOG.md
manualdir = $(docdir)/docs
dist_manual_DATA = docs/benchmarks.md docs/engine.md docs/events.md docs/explain.md docs/library.md \
	docs/method.md docs/models.md docs/running.md docs/verdicts.md
examplesdir = $(docdir)/examples
dist_examples_DATA = examples/kernel.c examples/traps.c
EXTRA_DIST += debian/changelog debian/control debian/rules debian/source/format tests/release

# For a build with -fsanitize=address,undefined. Reports go to files, so that a worker's count too.
# Faults are left to pmbench, which has tests of them. Programs outside the build lack the runtime.
SANITIZER_LOG = $(abs_builddir)/sanitizer-report
check-sanitized:
	@rm -f '$(SANITIZER_LOG)'.*
	@UBSAN_OPTIONS='log_path=$(SANITIZER_LOG)' \
	ASAN_OPTIONS='log_path=$(SANITIZER_LOG):handle_segv=0:handle_sigbus=0:intercept_tls_get_addr=0' \
		$(MAKE) check TESTS='$(filter-out %/library.bats,$(TESTS))'
	@! grep -sE -A20 'ERROR|runtime error' '$(SANITIZER_LOG)'.* | grep .
	@rm -f '$(SANITIZER_LOG)'.*
.PHONY: check-sanitized

check-release: dist
	@$(TEST_DIRS) TARBALL='$(abs_builddir)/$(distdir).tar.gz' $(srcdir)/tests/release $(WAYS)
.PHONY: check-release

bench: all $(BENCHES)
	@for bench in $(BENCHES:$(srcdir)/%=%); do $(TEST_DIRS) $(srcdir)/$$bench || exit; done
.PHONY: bench

include lib/machine/local.mk
include lib/pmu/local.mk
include lib/exact/local.mk
include lib/profile/local.mk
include lib/result/local.mk
include lib/run/local.mk
