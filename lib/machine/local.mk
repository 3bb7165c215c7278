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
