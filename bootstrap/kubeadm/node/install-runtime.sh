#!/bin/bash
# install-runtime [unmanaged]: installs the whole payload. With the argument, systemd starts no service yet.
set -euo pipefail
declare service store
# shellcheck source=/dev/null
source /usr/local/lib/k8slab/runtime
install_payload=(/usr/local/lib/k8slab/install-payload /dev/disk/by-id/virtio-payload)

"${install_payload[@]}" runtime cni iptables
systemctl --quiet --no-reload enable "$service" kubelet
if [ $# = 1 ]; then start_unmanaged; else systemctl start "$service"; fi
"${install_payload[@]}" kubeadm kubelet kubectl images
if [ $# = 1 ]; then stop_unmanaged; fi
sync
# In the runtime's own folder, so that a disk mounted over the images hides this too.
touch "$store/k8slab-installed"
