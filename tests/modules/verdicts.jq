# Judge pmbench's JSON for traps.c and honest.c, on any architecture: print each case whose
# verdict or notes are not what its name says, and nothing if all is well.
#
# $looping lists the functions whose disassembly has a loop inside the measured one, as
# { "NAME": instructions in it }; inner-loops.awk makes it. Two or three instructions that only
# count are what GCC leaves of a dead loop at -O1. No count tells that from a deliberate delay
# loop, so it is owed a note, and a verdict only where it claims to process bytes.

def noted($what): any(.notes[]; test($what));

def right:
	(.name | split("/")[0]) as $name
	| ($looping[$name] // 0) as $loop
	| if $name | startswith("ok_") then .verdict == "ok" and (noted("hoisted|only counts") | not)
	elif $name | startswith("noted_") then .verdict == "ok" and noted("hoisted")
	elif .verdict == "ok" and $loop > 0 and $loop <= 3 and .bytes == null then noted("only counts")
	elif $name | startswith("depends_") then
		if $loop > 3 then .verdict == "ok"
		else .verdict == "eliminated" or .verdict == "not-scaling" end
	else (.verdict | gsub("-"; "_")) as $verdict | $name | startswith($verdict + "_")
	end;

.benchmarks[] | select(right | not) | "\(.name): \(.verdict) \(.reason) \(.notes)"
