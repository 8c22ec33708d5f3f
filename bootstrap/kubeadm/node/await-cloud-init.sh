#!/bin/bash
# await-cloud-init [accept]: waits for cloud-init's first run to end. Its last line is the verdict: done, failed, or
# rebooting. A failure stays one until cloud-init has run anew without it, or it is accepted.
set -euo pipefail
seen=/var/lib/k8slab/cloud-init-seen log=/var/log/cloud-init.log
verdict() { echo "k8slab-cloud-init: $1" && exit; }
[ ! -e $seen ] || verdict 'done'
mkdir -p ${seen%/*}

# A first boot that did without cloud-init has left its commands here.
if [ -e /run/k8slab-first-boot ]; then
  sh -e /run/k8slab-first-boot
  touch $seen
  verdict 'done'
fi

until [ -s /run/cloud-init/result.json ]; do sleep 0.5; done
# For `power_state`, cloud-init leaves a child behind, which may or may not shut the node down.
if grep -qs 'will execute: shutdown' $log; then
  while grep -qsaE 'bin/cloud-init.(modules|--all-stage[s])' /proc/[0-9]*/cmdline; do sleep 0.5; done
fi
if [ -e /run/systemd/shutdown/scheduled ] || [ "$(systemctl is-system-running)" = stopping ]; then verdict rebooting; fi

# The result is that of this boot alone, and the log has those before it.
if grep -sE 'finish: [a-z-]+/config-[a-z_-]+: FAIL' $log || ! grep -qE '^  "errors": \[\]' /run/cloud-init/result.json; then
  grep -v '^ci-info' /var/log/cloud-init-output.log | grep -iE -B 5 'warning|error|fail' | tail -n 15 || true
  [ "${1:-}" = accept ] || verdict failed
fi
touch $seen
verdict 'done'
