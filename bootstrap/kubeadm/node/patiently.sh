#!/bin/bash
# patiently COMMAND...: runs kubeadm again after a request that it makes only once, and that a busy node may answer too late.
# It gives the API ten seconds for the cluster's configuration and for its own Node, and etcd two seconds to connect.
set -uo pipefail
output=$(mktemp -p /run)
trap 'rm -f "$output"' EXIT
flags=()
for _ in {1..8}; do
  "$@" "${flags[@]}" 2>&1 | tee "$output" && exit
  if grep -q 'cannot get Node' "$output"; then
    # By then it has written the CA's certificate.
    flags=(--ignore-preflight-errors=FileAvailable--etc-kubernetes-pki-ca.crt)
  elif grep -q 'local etcd static pod manifest.*deadline exceeded' "$output" && [[ $* = *--skip-phases* ]]; then
    # By then the kubelet runs. The flag adds to an earlier one, but alone it would replace the user's skipPhases.
    flags=('--skip-phases=preflight,check-etcd,kubelet-start')
  elif ! grep -q 'unable to fetch the kubeadm-config' "$output"; then
    break
  fi
  sleep 5
done
exit 1
