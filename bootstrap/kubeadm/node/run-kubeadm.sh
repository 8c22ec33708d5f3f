#!/bin/bash
# run-kubeadm init|join: makes this node a member of the cluster, once, clearing away an attempt that failed.
set -euo pipefail
state=/var/lib/k8slab
# If k8slab goes away, the work goes on, and the next run waits here for it.
exec 9> $state/lock
flock 9
[ ! -e $state/member ] || exit 0
exec 3>&1 > /var/log/k8slab-kubeadm.log 2>&1
trap '{ tail -n 14 /var/log/k8slab-kubeadm.log; journalctl --unit kubelet --lines 6 --quiet --no-hostname; } >&3' ERR

if [ -e $state/attempted ]; then kubeadm reset --force; fi
touch $state/attempted
if [ -d /etc/k8slab/pki ]; then mkdir -p /etc/kubernetes && cp -a /etc/k8slab/pki /etc/kubernetes/; fi
# Where this fails, the programs make their own.
if [ -e /usr/local/lib/k8slab/serving-certificates ]; then /usr/local/lib/k8slab/serving-certificates || true; fi

vip_pod=/etc/kubernetes/manifests/vip.yaml
if [ -e /etc/k8slab/vip.yaml ]; then
  install -D -m 600 /etc/k8slab/vip.yaml $vip_pod
  # Early in init, admin.conf has no rights yet; kube-vip needs some to take the address.
  if [ "$1" = init ]; then sed -i '/ path:/s/admin.conf/super-admin.conf/' $vip_pod; fi
fi

if [ "$1" = init ]; then
  work=(/usr/local/lib/k8slab/found-cluster)
elif [ -e /usr/local/lib/k8slab/join-control-plane ]; then
  work=(/usr/local/lib/k8slab/join-control-plane)
else
  work=(/usr/local/lib/k8slab/patiently kubeadm join --config /etc/k8slab/join.yaml)
fi
GOGC=400 "${work[@]}" 2>&1 | grep --line-buffered -v -e --token -e 'Using token'
if [ -e /etc/k8slab/vip.yaml ]; then cmp -s /etc/k8slab/vip.yaml $vip_pod || cp /etc/k8slab/vip.yaml $vip_pod; fi
if [ -e /etc/k8slab/init.yaml ]; then systemctl --quiet --no-reload enable k8slab-control-plane; fi
sync
touch $state/member
sync $state
