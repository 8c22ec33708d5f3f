#!/bin/bash
# patiently COMMAND...: runs kubeadm again if it could not read the cluster's configuration. It asks for that once, for ten
# seconds and before it changes anything, and a control plane that has just started may be slower.
set -uo pipefail
output=$(mktemp -p /run)
trap 'rm -f "$output"' EXIT
for _ in {1..8}; do
  "$@" 2>&1 | tee "$output" && exit
  grep -q 'unable to fetch the kubeadm-config' "$output" || break
  sleep 5
done
exit 1
