/* Loops whose trip counts follow from their text. Each is `void NAME(size_t n)`, for --call. */
#define FUNCTION(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

	.text
/* n trips; the header is the function's first instruction. */
FUNCTION(simple)
1:	imul	%rax, %rax
	dec	%rdi
	jnz	1b
	ret
END(simple)

/* n trips around 7. */
FUNCTION(nested)
1:	mov	$7, %ecx
2:	imul	%rax, %rax
	dec	%ecx
	jnz	2b
	dec	%rdi
	jnz	1b
	ret
END(nested)

/* Entered at its test, which runs n + 1 times. */
FUNCTION(rotated)
	jmp	2f
1:	imul	%rax, %rax
2:	sub	$1, %rdi
	jnc	1b
	ret
END(rotated)

/* Two entries, of n trips and of 10, which leave by different exits. */
FUNCTION(two_exits)
	mov	$-1, %rsi
	call	search
	mov	$-1, %rdi
	mov	$10, %esi
	call	search
	ret
END(two_exits)

search:	xor	%eax, %eax
1:	inc	%rax
	cmp	%rax, %rsi
	je	2f
	cmp	%rax, %rdi
	jne	1b
	ret
2:	ret

/* n trips through a jump table. */
FUNCTION(jump_table)
	lea	table(%rip), %rsi
1:	mov	%edi, %eax
	and	$1, %eax
	movslq	(%rsi, %rax, 4), %rax
	add	%rsi, %rax
	jmp	*%rax
even:	dec	%rdi
	jnz	1b
	ret
odd:	dec	%rdi
	jnz	1b
	ret
END(jump_table)

/* n trips, every other one through a part with unwinding information of its own. */
FUNCTION(cold_part)
	xor	%eax, %eax
1:	test	$1, %dil
	jnz	cold_part.cold
rejoin:	dec	%rdi
	jnz	1b
	ret
END(cold_part)

cold_part.cold:
	.cfi_startproc
	inc	%rax
	jmp	rejoin
	.cfi_endproc

/* The rest have no loop. */
FUNCTION(recursion)
1:	dec	%rdi
	jz	2f
	call	1b
2:	ret
END(recursion)

FUNCTION(shared_tail)
	test	%rdi, %rdi
	jnz	2f
1:	imul	%rax, %rax
	ret
2:	inc	%rax
	jmp	1b
END(shared_tail)

FUNCTION(tail_calls)
ping:	dec	%rdi
	jnz	pong
	ret
END(tail_calls)

pong:	.cfi_startproc
	inc	%rax
	jmp	ping
	.cfi_endproc

FUNCTION(tail_calls_by_stub)
	dec	%rdi
	jz	1f
	jmp	tail_calls_by_stub@PLT
1:	ret
END(tail_calls_by_stub)

FUNCTION(only_returns)
	endbr64
	xor	%eax, %eax
	ret
END(only_returns)

FUNCTION(one_nop)
	nop
	ret
END(one_nop)

	.section .rodata
table:	.long	even - table, odd - table

	.section .note.GNU-stack, "", @progbits
