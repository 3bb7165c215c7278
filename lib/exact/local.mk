# The exact engine and the models that it feeds.
lib_libcore_la_SOURCES += \
	lib/exact/exact.h lib/exact/gate.h lib/exact/tally.h \
	lib/model/geometry.c \
	lib/model/model.c lib/model/model.h

if ENGINE_NONE
lib_libcore_la_SOURCES += lib/exact/none.c
endif
if ENGINE_X86_64
lib_libcore_la_SOURCES += lib/exact/none.c
endif
