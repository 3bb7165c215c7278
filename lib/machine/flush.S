/*
 * The flush routines of cpu.h. They are leaves that keep the address in the result register, so
 * that a fault anywhere in them can be answered by jumping to pmb_flush_abandon.
 */
.macro label name
	.globl \name
	.hidden \name
\name:
.endm

#if defined(__x86_64__)
#include <cet.h>

.macro routine name, instruction
	.balign 32
	.type \name, %function
	label \name
	_CET_ENDBR
	mov %rdi, %rax
1:	\instruction (%rax)
	add %rdx, %rax
	cmp %rsi, %rax
	jb 1b
	ret
	.size \name, . - \name
.endm

	.text
	label pmb_flush_first
	routine pmb_flush_clflushopt, clflushopt
	routine pmb_flush_clflush, clflush
	label pmb_flush_abandon
	ret

#elif defined(__aarch64__)

.macro routine name, code
	.balign 32
	.type \name, %function
	label \name
	hint #34 /* bti c */
1:	dc civac, x0
.if \code
	ic ivau, x0
.endif
	add x0, x0, x2
	cmp x0, x1
	b.lo 1b
	ret
	.size \name, . - \name
.endm

	.text
	label pmb_flush_first
	routine pmb_flush_data, 0
	routine pmb_flush_code, 1
	label pmb_flush_abandon
	ret

#endif

	.section .note.GNU-stack, "", %progbits
