#!/usr/bin/env bash
# Usage: mark-ready.sh FILE COMMAND...
# Runs the sandbox, and writes its process id to FILE at its "Ready" line, because Tilt's probes cannot read a log.
set -euo pipefail
file=$1
shift
rm -f "$file"

exec "$@" > >(
  # Tilt signals the whole group, and the sandbox still has things to print as it stops.
  trap '' TERM INT
  while IFS= read -r line; do
    [[ $line != Ready* ]] || echo $$ >"$file"
    echo "$line"
  done
)
