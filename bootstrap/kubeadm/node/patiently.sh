#!/bin/bash
# patiently COMMAND...: runs kubeadm again if it could not read the cluster's configuration or look for its own Node. It asks
# for each once, for ten seconds and before it starts anything, and a control plane that has just started may be slower.
set -uo pipefail
output=$(mktemp -p /run)
trap 'rm -f "$output"' EXIT
forgiven=()
for _ in {1..8}; do
  "$@" "${forgiven[@]}" 2>&1 | tee "$output" && exit
  if grep -q 'cannot get Node' "$output"; then
    # By then it has written the CA's certificate.
    forgiven=(--ignore-preflight-errors=FileAvailable--etc-kubernetes-pki-ca.crt)
  elif ! grep -q 'unable to fetch the kubeadm-config' "$output"; then
    break
  fi
  sleep 5
done
exit 1
