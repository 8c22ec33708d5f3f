#!/bin/bash
# `kubeadm init`, with the controller manager and the scheduler held back until the API is ready. Started beside it, they
# take its CPU, give up on it after ten seconds, and are then restarted with a growing delay.
set -euo pipefail
declare skipped patience
# shellcheck source=/dev/null
source /etc/k8slab/init.env
config=(--config /etc/k8slab/init.yaml)
pki=/etc/kubernetes/pki

init_without() { kubeadm init "${config[@]}" --skip-phases "$(IFS=,; echo "$*")"; }

await() { # SERVER
  until curl --silent --fail --insecure --noproxy '*' --output /dev/null --max-time 60 \
    --cert $pki/apiserver-kubelet-client.crt --key $pki/apiserver-kubelet-client.key "$1/readyz"; do
    if [ $SECONDS -gt "$patience" ]; then
      tail -qn 4 /var/log/pods/kube-system_{etcd,kube-apiserver}-*/*/*.log || true
      echo "no answer from $1 after $patience seconds" && exit 1
    fi
    sleep 1.5
  done
}

if [ -e /etc/k8slab/first-cni.conflist ]; then
  install -D -m 644 /etc/k8slab/first-cni.conflist /etc/cni/net.d/10-k8slab.conflist
fi
if command -v curl > /dev/null; then
  init_without "$skipped" kubelet-start wait-control-plane upload-{config,certs} mark-control-plane bootstrap-token addon \
    show-join-command
  held=$(mktemp -d)
  find /etc/kubernetes/manifests \( -name kube-controller-manager.yaml -o -name kube-scheduler.yaml \) -exec mv -t "$held" {} +
  kubeadm init phase kubelet-start "${config[@]}"
  await "https://$(sed -n 's/.*advertise-address.endpoint: //p' /etc/kubernetes/manifests/kube-apiserver.yaml)"
  find "$held" -type f -exec mv -t /etc/kubernetes/manifests {} +
  # The VIP, if there is one.
  await "$(sed -n 's/^ *server: //p' /etc/kubernetes/admin.conf)"
  init_without "$skipped" preflight certs kubeconfig etcd control-plane kubelet-start wait-control-plane show-join-command
else
  init_without "$skipped"
fi

# The phase kubelet-finalize would restart the kubelet for this, which does not matter before its next start.
rotated=/var/lib/kubelet/pki/kubelet-client-current.pem
if [ -e $rotated ]; then sed -i -E "s,(client-certificate|client-key)-data: .*,\1: $rotated," /etc/kubernetes/kubelet.conf; fi
