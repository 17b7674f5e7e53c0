#!/usr/bin/env bash
# Runs the Python extension, and has the runtime-sdk in $1 check it and see it block.
set -euo pipefail
runtime_sdk=$1
scratch=$(mktemp -d)
trap 'kill "${python:-}" 2>/dev/null || true; rm -rf "$scratch"' EXIT

openssl req -x509 -newkey rsa:2048 -nodes -days 365 -subj /CN=python -addext subjectAltName=IP:127.0.0.1 \
	-keyout "$scratch/tls.key" -out "$scratch/tls.crt" 2>"$scratch/log" || { cat "$scratch/log" >&2; exit 1; }
mkfifo "$scratch/url"
python3 "$(dirname "$0")/extension.py" "$scratch" 127.0.0.1:0 >"$scratch/url" 2>"$scratch/log" &
python=$!
read -r url <"$scratch/url" || { cat "$scratch/log" >&2; exit 1; }
target=(--url "$url" --ca-file "$scratch/tls.crt")

"$runtime_sdk" check "${target[@]}" | tee "$scratch/report"
grep -qx 'Passed: 1 handler called, 0 errors, 0 warnings.' "$scratch/report"

status=0
"$runtime_sdk" call BeforeClusterDelete "${target[@]}" --cluster - <<'CLUSTER' || status=$?
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: prod, labels: {example.com/protected: ""}}
CLUSTER
[[ $status == 3 ]] || { echo "A protected Cluster gave exit status $status, and should block with 3" >&2; exit 1; }
