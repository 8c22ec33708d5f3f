#!/bin/bash
# Gives the kubelet, the controller manager and the scheduler the self-signed certificates that they would make
# themselves. Theirs would have RSA keys, six in all, and a slow node takes seconds to find each.
set -euo pipefail
umask 077

self_sign() { # PATH_WITHOUT_EXTENSION NAME MORE_NAMES
  mkdir -p "${1%/*}"
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 3650 -subj "/CN=$2" \
    -addext "subjectAltName=DNS:$2$3" -keyout "$1.key" -out "$1.crt"
}

self_sign /var/lib/kubelet/pki/kubelet "$HOSTNAME" ''
[ -e /etc/k8slab/init.yaml ] || exit 0
for name in kube-controller-manager kube-scheduler; do
  self_sign /etc/k8slab/serving/$name/$name localhost ,IP:127.0.0.1
done
