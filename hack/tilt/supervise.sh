#!/bin/sh
# Usage: supervise.sh COMMAND...  runs it as a container's main process
#        supervise.sh --restart   restarts it after a live update
state=$(dirname "$0")
if [ "$1" = --restart ]; then
  touch "$state/restart"
  kill "$(cat "$state/pid")"
  exit
fi

trap 'kill "$child"; wait "$child"; exit' TERM INT
while true; do
  "$@" &
  child=$!
  echo "$child" >"$state/pid"
  wait "$child"
  status=$?
  rm "$state/restart" 2>/dev/null || exit "$status"
done
