#!/usr/bin/env bash
# Usage: progress.sh TITLE COMMAND...
# Runs a command that prints nothing for a long time, and reports every 15 seconds that it is still running.
set -euo pipefail
title=$1
shift
echo "==> $title"

# The reader ends when the command closes the pipe.
"$@" 2>&1 | while true; do
  status=0
  IFS= read -r -t 15 line || status=$?
  if ((status == 0)); then
    echo "$line"
  elif ((status > 128)) || { ((BASH_VERSINFO[0] < 4)) && ((SECONDS - ${last:-0} >= 15)); }; then
    echo "    still running (${SECONDS}s)"
  else
    break
  fi
  last=$SECONDS
done
