#!/bin/bash
# Waits for cloud-init's first run to end. Its errors fail one call only, so that the user can choose to carry on.
set -euo pipefail
seen=/var/lib/k8slab/cloud-init-seen
[ ! -e $seen ] || exit 0
mkdir -p ${seen%/*}
# A first boot that did without cloud-init has left its commands here.
if [ -e /run/k8slab-first-boot ]; then
  sh -e /run/k8slab-first-boot
  exec touch $seen
fi
until [ -s /run/cloud-init/result.json ]; do sleep 0.5; done
touch $seen
if ! grep -qE '^  "errors": \[\]' /run/cloud-init/result.json; then
  grep -v '^ci-info' /var/log/cloud-init-output.log
  exit 1
fi
