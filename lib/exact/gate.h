/*
 * Gates are the functions by which measured code calls the harness. Translation begins at the
 * return from a gate, so that no instruction of the harness is counted, and ends on reaching one.
 */
#ifndef PMB_EXACT_GATE_H
#define PMB_EXACT_GATE_H

#include <stdint.h>

struct exact;

/* What a gate's handler returns. With an engine, the gate's caller carries on translated. */
struct gate_return {
	uint64_t value;
	struct exact *engine;
};

/*
 * PMB_GATE(name, handler) defines the global function `name`, which passes its two arguments on
 * to `struct gate_return handler(void *, uint64_t)` and returns the value. The handler is a
 * PMB_GATE_HANDLER in the same file. PMB_GATE_HIDDEN keeps `name` inside the library.
 */
#define PMB_GATE_HANDLER __attribute__((used, visibility("hidden"))) struct gate_return
#define PMB_GATE(name, handler) PMB_GATE_IN("pmb_public_gates", name, handler)
#define PMB_GATE_HIDDEN(name, handler)                                                             \
	PMB_GATE_IN("pmb_gates", name, handler);                                                   \
	__asm__(".hidden " #name)

#define PMB_GATE_FUNCTION(section, name, body)                                                     \
	__asm__(".pushsection " section ", \"ax\", %progbits\n"                                    \
		".balign 16\n.globl " #name "\n.type " #name ", %function\n" #name ":\n"           \
		".cfi_startproc\n" body ".cfi_endproc\n"                                           \
		".size " #name ", . - " #name "\n.popsection")

/* pmb_exact_enter is jumped to with the handler's result and the caller's return address. */
// clang-format off
#if defined(__x86_64__)
#define PMB_GATE_IN(section, name, handler)                                                        \
	PMB_GATE_FUNCTION(section, name,                                                           \
		"endbr64\n"                                                                        \
		"sub $8, %rsp\n.cfi_adjust_cfa_offset 8\n"                                         \
		"call " #handler "\n"                                                              \
		"add $8, %rsp\n.cfi_adjust_cfa_offset -8\n"                                        \
		"test %rdx, %rdx\n"                                                                \
		"jnz pmb_exact_enter\n"                                                            \
		"ret\n")
#elif defined(__aarch64__)
#define PMB_GATE_IN(section, name, handler)                                                        \
	PMB_GATE_FUNCTION(section, name,                                                           \
		"hint #34\n" /* bti c */                                                           \
		"stp x29, x30, [sp, #-16]!\n"                                                      \
		".cfi_def_cfa_offset 16\n.cfi_offset 29, -16\n.cfi_offset 30, -8\n"                \
		"bl " #handler "\n"                                                                \
		"ldp x29, x30, [sp], #16\n"                                                        \
		".cfi_def_cfa_offset 0\n.cfi_restore 29\n.cfi_restore 30\n"                        \
		"cbz x1, 1f\n"                                                                     \
		"b pmb_exact_enter\n"                                                              \
		"1: ret\n")
#else
#define PMB_GATE_IN(section, name, handler)                                                        \
	uint64_t name##_gate(void *data, uint64_t argument) __asm__(#name)                         \
		__attribute__((visibility("default")));                                            \
	uint64_t name##_gate(void *data, uint64_t argument)                                        \
	{                                                                                          \
		return handler(data, argument).value;                                              \
	}                                                                                          \
	struct gate_return
#endif
// clang-format on

#endif
