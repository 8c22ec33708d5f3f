#!/bin/bash
# remove-etcd-member ADDRESS: takes another control plane out of etcd, if it is a member.
set -euo pipefail

etcdctl() {
  local pki=/etc/kubernetes/pki/etcd
  # Not through the VIP, which the one that leaves may hold.
  kubectl --kubeconfig /etc/kubernetes/admin.conf --server https://127.0.0.1:6443 --namespace kube-system \
    exec "etcd-$(hostname)" -- \
    etcdctl --command-timeout 1m --dial-timeout 1m --cacert $pki/ca.crt --cert $pki/peer.crt --key $pki/peer.key "$@"
}

remove() {
  local member
  member=$(etcdctl member list | awk -F ', ' -v url="https://$1:2380" '$4 == url { print $1 }') || return
  [ -z "$member" ] || etcdctl member remove "$member"
}

# etcd refuses for a moment after a member has started, and the answer is lost if the one that leaves was the leader.
for _ in 1 2 3 4; do
  if remove "$1"; then exit; fi
  sleep 5
done
remove "$1"
