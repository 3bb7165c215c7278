/* void run_words(struct state *state, const uint32_t *code, bool has_sve); see words-arm64.c. */
	.arch	armv8-a+sve

#define LOW 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define MIDDLE 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
#define FLAGS 248
#define RESUME 256
#define VECTORS 272
#define PREDICATES_AFTER 8192

	.macro	general operation, numbers:vararg
	.irp	n, \numbers
	\operation x\n, [sp, #8 * \n]
	.endr
	.endm

	/* x2 says whether there is SVE. */
	.macro	vectors operation
	add	x0, sp, #VECTORS
	cbnz	x2, 1f
	.irp	n, LOW, MIDDLE, 30, 31
	\operation q\n, [x0, #16 * \n]
	.endr
	b	2f
1:	.irp	n, LOW, MIDDLE, 30, 31
	\operation z\n, [x0, #\n, mul vl]
	.endr
	add	x0, x0, #PREDICATES_AFTER
	.irp	n, LOW
	\operation p\n, [x0, #\n, mul vl]
	.endr
	.ifc	\operation, ldr
	setffr
	.else
	rdffr	p0.b
	str	p0, [x0, #16, mul vl]
	.endif
2:
	.endm

	/* What the caller expects to be kept. */
	.macro	kept operation
	adrp	x9, caller
	add	x9, x9, :lo12:caller
	.irp	n, 2, 10, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
	\operation x\n, [x9, #8 * \n]
	.endr
	.irp	n, 8, 9, 10, 11, 12, 13, 14, 15
	\operation d\n, [x9, #8 * (\n + 24)]
	.endr
	.endm

	.text
	.globl	run_words
	.type	run_words, %function
run_words:
	and	x2, x2, #1
	mov	x10, sp
	kept	str
	mov	sp, x0
	mov	x30, x1
	adr	x0, 3f
	str	x0, [sp, #RESUME]
	vectors	ldr
	ldr	x0, [sp, #FLAGS]
	msr	nzcv, x0
	general	ldr, LOW, MIDDLE
	br	x30

3:	general	str, LOW, MIDDLE
	mrs	x0, nzcv
	str	x0, [sp, #FLAGS]
	adrp	x2, caller + 16
	ldr	x2, [x2, :lo12:caller + 16]
	vectors	str
	kept	ldr
	mov	sp, x10
	ret
	.size	run_words, . - run_words

	.bss
	.balign	16
caller:	.zero	8 * 40

	.section .note.GNU-stack, "", %progbits
