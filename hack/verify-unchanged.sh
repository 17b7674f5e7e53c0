#!/usr/bin/env bash
# Runs a command, and fails if it changed any file. Uncommitted work does not matter.
set -euo pipefail
cd "$(dirname "$0")/.."

checksums() {
  find . -type f -not -path './.git/*' -not -path './bin/*' -not -path './dist/*' -not -path './.sandbox/*' -exec cksum {} + | sort -k3
}

before=$(checksums)
"$@"
if ! changes=$(diff <(echo "$before") <(checksums)); then
  echo "These generated files were stale, and are now up to date. Commit them:" >&2
  awk '/^[<>]/ { print "  " $4 }' <<<"$changes" | sort -u >&2
  exit 1
fi
