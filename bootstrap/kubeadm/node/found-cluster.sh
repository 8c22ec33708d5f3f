#!/bin/bash
# `kubeadm init`, with the controller manager and the scheduler held back until the API is ready.
set -euo pipefail
declare skipped_in_init etcd_progress_interval
# shellcheck source=/dev/null
source /usr/local/lib/k8slab/static-pods
config=(--config /etc/k8slab/init.yaml)

init_without() { kubeadm init "${config[@]}" --skip-phases "$(IFS=,; echo "$skipped_in_init${*:+,$*}")"; }

if [ -e /etc/k8slab/first-cni.conflist ]; then
  install -D -m 644 /etc/k8slab/first-cni.conflist /etc/cni/net.d/10-k8slab.conflist
fi
if command -v curl > /dev/null; then
  init_without kubelet-start wait-control-plane upload-{config,certs} mark-control-plane bootstrap-token addon show-join-command
  hold_back controller-manager scheduler
  # Not in kubeadm's configuration, which outlives upgrades: the flag's name depends on etcd's release.
  sed -i "s/progress-notify-interval=5s$/progress-notify-interval=$etcd_progress_interval/" \
    /etc/kubernetes/manifests/etcd.yaml || true
  kubeadm init phase kubelet-start "${config[@]}"
  await_own_api
  release controller-manager scheduler
  # The VIP, if there is one.
  await_api "$(sed -n 's/^ *server: //p' /etc/kubernetes/admin.conf)"
  init_without preflight certs kubeconfig etcd control-plane kubelet-start wait-control-plane show-join-command
else
  init_without
fi

# The phase kubelet-finalize would restart the kubelet for this, which does not matter before its next start.
rotated=/var/lib/kubelet/pki/kubelet-client-current.pem
if [ -e $rotated ]; then sed -i -E "s,(client-certificate|client-key)-data: .*,\1: $rotated," /etc/kubernetes/kubelet.conf; fi
