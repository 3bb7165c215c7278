#!/usr/bin/env bats
# The man pages and the completion keep up with the command and the header.
load common

@test "pmbench(1) has every option, and pmbench(3) every public name" {
	page=$(sed 's/\\-/-/g' "$SRCDIR/man/pmbench.1")
	options=$(pmbench --help | grep -oE -- '--[a-z-]+')
	[[ $options == *--baseline* ]]
	for option in $options; do
		grep -qw -- "$option" <<<"$page"
	done
	names=$(grep -owE '(pmbench|PMBENCH)(_[A-Za-z]+)*\(' "$SRCDIR/lib/include/pmbench.h" | sort -u)
	[[ $names == *pmbench_keep* ]]
	for name in $names; do
		grep -qF "$name" "$SRCDIR/man/pmbench.3"
	done
}

@test "the man pages render without a warning" {
	need groff
	run -0 groff -man -ww -z "$SRCDIR"/man/pmbench.[13]
	[[ -z $output ]]
}

completes() {
	# shellcheck disable=SC2034 # the completion reads it
	local COMP_CWORD=$1
	_pmbench pmbench "$3" "$2" || true
	[[ ${COMPREPLY[*]} == "$4" ]]
}

@test "completion knows commands, options, events, formats and lessons" {
	cd "$BATS_TEST_TMPDIR"
	# shellcheck source=completion/pmbench
	source "$SRCDIR/completion/pmbench"
	completes 1 pmbench doc doctor
	completes 1 pmbench --mem --mem-node
	completes 2 --events cycles,loop cycles,loop-trips
	completes 2 lab false false-sharing
	_pmbench pmbench '' --format || true
	for format in "${COMPREPLY[@]}"; do
		pmbench --format "$format" --version
	done
}
