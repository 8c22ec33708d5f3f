#!/bin/bash
# remove-etcd-member ADDRESS: takes another control plane out of etcd, if it is a member.
set -euo pipefail

etcdctl() {
  local pki=/etc/kubernetes/pki/etcd
  kubectl --kubeconfig /etc/kubernetes/admin.conf --namespace kube-system exec "etcd-$(hostname)" -- \
    etcdctl --command-timeout 1m --dial-timeout 1m --cacert $pki/ca.crt --cert $pki/peer.crt --key $pki/peer.key "$@"
}

member=$(etcdctl member list | awk -F ', ' -v url="https://$1:2380" '$4 == url { print $1 }')
[ -z "$member" ] || etcdctl member remove "$member"
