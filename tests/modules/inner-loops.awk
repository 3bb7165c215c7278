# From `objdump -d --no-show-raw-insn` of a module, for x86-64 or arm64: a JSON object that gives
# each benchmark with a loop in its body the number of instructions in that loop. Such a loop is a
# jump back over code that has no call, return, countdown or other way out. It may be in two
# pieces, the second reached by a jump forward.

function finish() {
	if (name != "" && longest)
		printf "%s\"%s\": %d", found++ ? ", " : "", name, longest
	name = ""
}

BEGIN { printf "{" }

/^[0-9a-f]+ </ {
	finish()
	if (match($2, /pmbench_case_[a-z_]+/) && $2 !~ /_register_/)
		name = substr($2, RSTART + 13, RLENGTH - 13)
	count = barrier = longest = piece = 0
	next
}

name != "" && $1 ~ /^[0-9a-f]+:$/ {
	position[name ":" $1] = ++count
	if (barrier == count - 1 && (name ":" $1) in source) {
		piece = count
		left_at = source[name ":" $1]
	}
	barrier_at[count] = barrier
	if ($2 ~ /^(call|ret|bl|blr)$/ || /0x706d6263|#0xb3d, lsl/)
		barrier = count
	if ($2 ~ /^(j[a-z]+|b|b\.[a-z]+|[ct]bn?z)$/ && match($0, /[0-9a-f]+ </)) {
		label = name ":" substr($0, RSTART, RLENGTH - 2) ":"
		source[label] = count
		target = position[label]
		size = target > barrier ? count - target + 1 : 0
		if (piece > barrier && target > barrier_at[left_at] && target <= left_at)
			size = left_at - target + 1 + count - piece + 1
		if (size > longest)
			longest = size
		if ($2 ~ /^(jmp|b)$/)
			barrier = count
	}
}

END { finish(); print "}" }
