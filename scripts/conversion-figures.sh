#!/bin/sh
# Prints the figures of docs/conversion.md. Needs Go, Python 3.10, Node and npm.
set -eu

if [ $# -ne 1 ] || [ ! -f "$1/score.py" ]; then
	echo "usage: $0 <corpus folder, with pages/, truth/ and score.py>" >&2
	exit 1
fi
AGENTREADY_CORPUS=$(cd "$1" && pwd)
export AGENTREADY_CORPUS
scripts=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cd "$scripts/../internal/markdown"
go test -tags interop -c -o "$work/corpus.test" .
"$work/corpus.test" -test.run 'TestCorpus(Quality|Image|Prices)' -test.v

# On Node 20, npm leaves out the native part unless it is named.
mdream=mdream@1.7.2
if [ "$(uname -sm)" = "Linux x86_64" ]; then
	mdream="$mdream @mdream/rust-linux-x64-gnu@1.7.2"
fi
# shellcheck disable=SC2086
npm install --silent --prefix "$work" $mdream
cp "$scripts/conversion-mdream.mjs" "$work"

# The rounds alternate, so that a busy machine slows all alike.
for round in 1 2 3 4 5 6 7; do
	echo "Speed, round $round"
	"$work/corpus.test" -test.run '^$' -test.bench BenchmarkCorpus -test.cpu 1 -test.benchtime 1x | grep '^Benchmark'
	node "$work/conversion-mdream.mjs" "$AGENTREADY_CORPUS" "$work"
done
for preset in default minimal; do
	echo "mdream, $preset"
	python3 "$AGENTREADY_CORPUS/score.py" "$work/$preset"
done
