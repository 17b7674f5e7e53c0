#!/usr/bin/env bash
# Usage: demo.sh tour|stay
# Starts the sandbox and the sample extension. "tour" takes Clusters through their hooks and exits; "stay" runs until interrupted.
set -euo pipefail
cd "$(dirname "$0")/.."
mode=${1:?usage: demo.sh tour|stay}
bin=${BIN:-bin}

if [[ $mode == tour ]]; then dir=$(mktemp -d); else dir=$PWD/.sandbox; fi
mkdir -p "$dir"
run=$(mktemp -d)
pids=()

cleanup() {
  trap '' INT TERM HUP
  for pid in ${pids[@]+"${pids[@]}"}; do kill "$pid" 2>/dev/null || true; done
  wait
  rm -rf "$run"
  if [[ $mode == tour ]]; then rm -rf "$dir"; fi
}
trap cleanup EXIT
trap 'exit 130' INT TERM HUP

step() { printf '\n==> %s\n' "$*"; }
kubectl() { "$dir/bin/kubectl" --kubeconfig "$dir/kubeconfig" --cache-dir "$run/cache" "$@"; }
show() {
  echo "\$ kubectl $*"
  kubectl "$@"
}

# await PID LOG PATTERN prints the log of a process until a line matches PATTERN. It fails if the process exits first.
await() {
  local shown=0 lines
  until grep -q "$3" "$2"; do
    lines=$(wc -l <"$2")
    if ((lines > shown)); then sed -n "$((shown + 1)),$((lines))p" "$2" | grep -v -e "$3" -e '^  export' || true; fi
    shown=$((lines))
    if ! kill -0 "$1" 2>/dev/null; then
      tail -n "+$((shown + 1))" "$2" >&2
      return 1
    fi
    sleep 0.2
  done
}

# A Service cannot point at loopback, so the sandbox is told where the extension is.
free_port() {
  local port
  while port=$((10000 + RANDOM % 20000)) && (exec 3<>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do :; done
  echo "$port"
}
address=127.0.0.1:$(free_port)
service=sample-extension.default.svc

step "Starting the sandbox: etcd, kube-apiserver, the manager and the policy extension"
touch "$run/sandbox.log" "$run/extension.log"
"$bin/runtime-sdk" sandbox --dir "$dir" --policies --resolve "$service:443:$address" >"$run/sandbox.log" 2>&1 &
pids+=($!)
await $! "$run/sandbox.log" '^Ready'

step "Starting the sample extension on $address"
"$bin/test-extension" --addr "$address" --cert-dir "$dir/sample-extension" --self-signed --self-signed-name "$service" \
  --kubeconfig "$dir/kubeconfig" --configmap default/sample-extension >"$run/extension.log" 2>&1 &
pids+=($!)
await $! "$run/extension.log" 'Serving hooks'
kubectl create secret generic sample-extension-tls --from-file "$dir/sample-extension/ca.crt" --dry-run=client -o yaml | kubectl apply -f -

step "Registering it"
if kubectl get configmap sample-extension >/dev/null 2>&1; then
  show apply -f config/samples/extensionconfig.yaml # a resumed sandbox keeps its answers
else
  show apply -f config/samples
fi
kubectl wait extensionconfig/sample --for condition=Discovered --timeout 60s >/dev/null
show get extensionconfigs

step "Its handlers were discovered"
kubectl get extensionconfig sample -o go-template='{{range .status.handlers}}{{printf "%-42s %s\n" .name .requestHook.hook}}{{end}}'

if [[ $mode == stay ]]; then
  cat <<EOF

Ready. Ctrl-C stops it; the data stays in .sandbox. In another terminal:
  export KUBECONFIG="$dir/kubeconfig" PATH="$dir/bin:\$PATH"
  kubectl apply -f config/samples/cluster
  kubectl describe cluster demo
  kubectl edit configmap sample-extension
  kubectl apply -f examples/policies/approve-new-clusters.yaml -f config/samples/production
  $bin/runtime-sdk policy approve prod -n default
EOF
  trap 'exit 0' INT TERM HUP
  wait "${pids[0]}"
  exit
fi

condition='.status.conditions[?(@.type=="LifecycleHooksPassed")]'
# explain STATUS waits for the condition of $cluster, and shows it.
explain() {
  kubectl wait "cluster/$cluster" --for "condition=LifecycleHooksPassed=$1" --timeout 60s >/dev/null
  kubectl get cluster "$cluster" -o jsonpath="LifecycleHooksPassed: {$condition.status} ({$condition.reason}){'\n'}  {$condition.message}{'\n'}"
}
unblock() { show patch configmap sample-extension --type json -p "[{\"op\":\"remove\",\"path\":\"/data/demo.$1\"}]"; }
paused() { echo "spec.paused: $(kubectl get cluster "$cluster" -o go-template='{{or .spec.paused false}}')"; }

cluster=demo
step "Creating a Cluster, which the extension blocks"
show apply -f config/samples/cluster
explain False
paused

step "Unblocking it"
unblock BeforeClusterCreate
explain True
paused

step "Deleting it, which the extension blocks too"
show delete cluster demo --wait=false
explain False

step "Unblocking that"
unblock BeforeClusterDelete
kubectl wait cluster/demo --for delete --timeout 60s >/dev/null
show get clusters
show events --for cluster/demo

cluster=prod
step "A HookPolicy needs no extension of your own"
cat examples/policies/approve-new-clusters.yaml
show apply -f examples/policies/approve-new-clusters.yaml

step "Creating a Cluster, which the policy blocks"
show apply -f config/samples/production
explain False
show get hookruns

step "Approving it. The hook is called again within 10 seconds"
echo "\$ runtime-sdk policy approve prod -n default"
"$bin/runtime-sdk" policy approve prod -n default --kubeconfig "$dir/kubeconfig"
explain True
show get hookruns

step "Done. To try it yourself: make sandbox"
