#!/usr/bin/env bash
# Runs a command under Oclgrind, and fails if that reports a race or a bad access.
set -euo pipefail
log=$(mktemp)
trap 'rm -f "$log"' EXIT
oclgrind --data-races --check-api --local-mem-size 49152 --max-errors 10 --log "$log" "$@"
cat "$log"
[ ! -s "$log" ]
