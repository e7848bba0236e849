#!/bin/sh
# Shows that the random histories can fail. Each safeguard of the send protocol is taken out in
# turn, through an overlay that leaves the checkout alone, and the model must object.
set -eu
cd "$(dirname "$0")/.."
export CGO_ENABLED=0
unset LODGE_SEED

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' INT TERM

fail() {
	echo "mutate: $*" >&2
	exit 1
}

histories() {
	go test -count=1 -run '^TestRandomHistoriesKeepEveryPromise$' "$@" ./internal/register/histories >"$work/output" 2>&1
}

# mutate NAME FILE OLD NEW replaces the text OLD, which must be on exactly one line of FILE.
mutate() {
	[ "$(grep -cF -- "$3" "$2")" = 1 ] || fail "the mutation of $1 no longer applies to $2; bring this script up to date"
	OLD=$3 NEW=$4 awk '
		(at = index($0, ENVIRON["OLD"])) { $0 = substr($0, 1, at - 1) ENVIRON["NEW"] substr($0, at + length(ENVIRON["OLD"])) }
		{ print }' "$2" >"$work/mutant.go"
	printf '{"Replace": {"%s": "%s"}}\n' "$2" "$work/mutant.go" >"$work/overlay.json"

	if histories -overlay "$work/overlay.json"; then
		fail "the histories pass without $1"
	fi
	if ! caught=$(grep -m 1 -o 'broken promise: .*' "$work/output"); then
		head -n 40 "$work/output" >&2
		fail "without $1 the histories fail, but not for a broken promise"
	fi
	echo "without $1: $caught"
}

if ! histories; then
	head -n 40 "$work/output" >&2
	fail "the histories fail with nothing taken out"
fi

mutate "the claim's revision check" internal/ledger/commit.go \
	' AND s.revision = seen.revision' ''
mutate "the claim's hold on a write in flight" internal/submit/send.go \
	'if t.Intent == nil {' 'if true {'
mutate "the settle wait" internal/submit/settle.go \
	'Final: t.Intent.Overdue >= s.Settle' 'Final: true'
mutate "the read-back" internal/submit/settle.go \
	's.Register.ReadBack(ctx, doubts, links)' 'slices.Repeat([]Outcome{{Result: Absent}}, len(doubts)), error(nil); _ = links'
