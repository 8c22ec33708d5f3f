#!/bin/bash
# boot-control-plane hold|await|release: after a boot, the controller manager and the scheduler wait for the API.
set -euo pipefail
# shellcheck source=/dev/null
source /usr/local/lib/k8slab/static-pods

case $1 in
  hold) hold_back controller-manager scheduler ;;
  await) await_own_api ;;
  release) release controller-manager scheduler ;;
esac
