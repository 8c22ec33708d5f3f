#!/bin/bash
# name-vip-interface ADDRESS: tells keepalived which interface has the node's address. Its name depends on the image and
# on the machine type, so this runs before each start of the kubelet.
set -euo pipefail
read -r _ name _ < <(ip -oneline -4 address show to "$1")
sed -i "s/^  interface .*/  interface $name/" /etc/k8slab/keepalived.conf
