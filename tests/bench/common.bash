# Shared by the scripts of `make bench`, which sets SRCDIR and BUILDDIR. They run in a scratch folder.
set -euo pipefail
export LC_ALL=C
PATH=${BUILDDIR:?run this as make bench}:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# module NAME SOURCE [FLAG...]: compile SOURCE, relative to the source tree, into NAME.so.
module() {
	"${CC:-cc}" -O2 -g -shared -fPIC -I"$SRCDIR/lib/include" "$SRCDIR/$2" -o "$1.so" "${@:3}"
}

# wall_ms RUNS COMMAND...: the median wall time of the whole process.
wall_ms() {
	local run start
	for ((run = 0; run < $1; run++)); do
		start=${EPOCHREALTIME/./}
		"${@:2}" >/dev/null 2>&1 || true
		echo $((${EPOCHREALTIME/./} - start))
	done | sort -n | awk '{ us[NR] = $1 } END { printf "%.1f", us[int((NR + 1) / 2)] / 1000 }'
}

# ratio A B
ratio() {
	awk -v a="$1" -v b="$2" 'BEGIN { printf "%.1f", a / b }'
}
