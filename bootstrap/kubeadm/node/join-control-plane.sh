#!/bin/bash
# `kubeadm join` for a control plane: etcd starts first, then the API, then the rest. kubeadm gives each call to etcd two
# seconds, which a small node misses while anything else starts.
set -euo pipefail
declare skipped_in_join patience etcd_progress_interval
# shellcheck source=/dev/null
source /usr/local/lib/k8slab/static-pods
join=(/usr/local/lib/k8slab/patiently kubeadm join)
config=(--config /etc/k8slab/join.yaml)
command -v curl > /dev/null || exec "${join[@]}" "${config[@]}"

etcd_votes() {
  local url
  url=$(grep -so 'listen-metrics-urls=[^,]*' /etc/kubernetes/manifests/etcd.yaml) && url=${url#*=} &&
    ask --output /dev/null "$url/health" && [[ $(ask "$url/metrics") != *$'\netcd_server_is_learner 1'* ]]
}

# The flag's name depends on etcd's release, so kubeadm is asked for it, and the patch must not last until an upgrade.
patch=/etc/k8slab/patches/etcd-quiet+json.json
trap 'rm -f $patch' EXIT
quieten_etcd() {
  local flag
  flag=$(kubeadm init phase etcd local --config /etc/k8slab/init.yaml --dry-run | grep -o -e '--[a-z-]*progress-notify-interval=5s$') || return 0
  echo "[{\"op\": \"add\", \"path\": \"/spec/containers/0/command/-\", \"value\": \"${flag%5s}$etcd_progress_interval\"}]" > $patch
}

if [ -d /etc/k8slab/patches ]; then quieten_etcd; fi
"${join[@]}" phase control-plane-prepare all "${config[@]}"
hold_back apiserver controller-manager scheduler
# One run, since the phases in between differ from release to release. Some need this node's API.
"${join[@]}" "${config[@]}" --skip-phases "$skipped_in_join" &
joining=$!
while [ -e /proc/$joining ] && ((SECONDS < patience / 2)) && ! etcd_votes; do sleep 3; done
release apiserver
wait $joining
await_own_api
release controller-manager scheduler
# The next node's join would compete with their start. A patch may have moved their ports, so this may not fail.
for port in 10257 10259; do
  ask --insecure --output /dev/null --retry $((patience / 20)) --retry-delay 3 --retry-all-errors \
    "https://127.0.0.1:$port/healthz" || true
done
