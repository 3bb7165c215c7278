# The exact engine's backend for arm64.
if ENGINE_ARM64
lib_libcore_la_SOURCES += \
	lib/exact/arm64/access.c \
	lib/exact/arm64/arch.h \
	lib/exact/arm64/connect.c \
	lib/exact/arm64/control.c \
	lib/exact/arm64/decode.c \
	lib/exact/arm64/emit.c lib/exact/arm64/emit.h \
	lib/exact/arm64/exclusive.c \
	lib/exact/arm64/origin.c \
	lib/exact/arm64/print.c \
	lib/exact/arm64/record.c \
	lib/exact/arm64/sve.c \
	lib/exact/arm64/switch.S \
	lib/exact/arm64/thread.c \
	lib/exact/arm64/translate.c \
	lib/exact/arm64/word.h
endif

# These need the guest of make check-guest.
EXTRA_PROGRAMS += tests/guest/agree
tests_guest_agree_SOURCES = tests/guest/agree-arm64.c $(span_files)
tests_guest_agree_LDADD = lib/libcore.la
EXTRA_PROGRAMS += tests/guest/words
tests_guest_words_SOURCES = tests/guest/words-arm64.c tests/guest/words-run.S $(span_files)
tests_guest_words_LDADD = lib/libcore.la
tests_guest_words_LDFLAGS = -Wl,--wrap=pmb_model_access,--wrap=pmb_model_touch
