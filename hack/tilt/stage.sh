#!/usr/bin/env bash
# Usage: stage.sh CONTEXT COMMAND...
# Prepares the build context of a development image, and runs the command that compiles into it.
set -euo pipefail
supervisor=$(dirname "$0")/supervise.sh
mkdir -p "$1"
# Touching it would turn a live update into a full build.
cmp -s "$supervisor" "$1/supervise.sh" || cp "$supervisor" "$1"
shift
exec "$@"
