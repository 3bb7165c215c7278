bin_PROGRAMS += pmbench
pmbench_SOURCES += tools/commands.h tools/main.c

check_PROGRAMS += tests/unit/base
TESTS += tests/unit/base
