#!/bin/bash
# own-kubelet ISO PROGRAM: makes that program of the payload the node's kubelet.
set -euo pipefail
/usr/local/lib/k8slab/install-payload "$1" "$2"
mv "/usr/local/bin/$2" /usr/local/bin/kubelet
