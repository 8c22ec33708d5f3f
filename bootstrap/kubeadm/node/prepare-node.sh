#!/bin/bash
# prepare-node [COMMAND...]: makes the node ready for kubeadm, once. cloud-init and k8slab both call it.
set -euo pipefail
declare service store
# shellcheck source=/dev/null
source /usr/local/lib/k8slab/runtime
[ ! -e /var/lib/k8slab/prepared ] || exit 0

lacking=''
for program in chroot findmnt flock grep ip modprobe mount nsenter sed sysctl tar udevadm xargs; do
  command -v $program > /dev/null || lacking+=", the program $program"
done
mapfile -t modules < /etc/modules-load.d/k8slab.conf
if command -v modprobe > /dev/null && ! modprobe --all "${modules[@]}"; then
  for module in "${modules[@]}"; do modprobe --quiet "$module" || lacking+=", the kernel module $module"; done
fi
[ -z "$lacking" ] || { echo "k8slab-lacks: ${lacking#, }" && exit 1; }

mkdir -p /var/lib/k8slab
exec 9> /var/lib/k8slab/lock
flock 9
[ ! -e /var/lib/k8slab/prepared ] || exit 0
sysctl --quiet --load /etc/sysctl.d/90-k8slab.conf
[ -e "$store/k8slab-installed" ] || /usr/local/lib/k8slab/install-runtime
"$@"
systemctl --quiet start "$service"
touch /var/lib/k8slab/prepared
