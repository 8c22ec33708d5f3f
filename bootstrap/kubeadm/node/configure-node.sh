# shellcheck shell=bash
# Keeps a node's mirrors, logins, authorities and proxy as the cluster file has them. k8slab adds a call of `put` for each
# file and one of `finish`, and sends it all to bash's standard input, so that no password is on a command line.
set -euo pipefail
list=/var/lib/k8slab/settings
# What has changed and is not yet in force, in case this run is cut short.
due=/var/lib/k8slab/settings-due
declare -A wanted
mkdir -p ${list%/*}
touch $list $due

put() { # PATH MODE CONTENT
  wanted[$1]=yes
  if [ -e "$1" ] && [ "$(< "$1")" = "${3%$'\n'}" ]; then return; fi
  echo "$1" | tee -a $list >> $due
  printf %s "$3" | install -D -m "$2" /dev/stdin "$1"
}

# Neither service takes its containers with it.
restart() { if systemctl --quiet is-active "$1"; then systemctl restart "$1"; fi; }

finish() {
  local path changed
  while read -r path; do
    if [ -n "$path" ] && [ -z "${wanted[$path]:-}" ]; then echo "$path" >> $due && rm -f "$path"; fi
  done < $list
  printf '%s\n' "${!wanted[@]}" > $list
  changed=$(< $due)
  if [[ $changed = */ca-certificates/* ]]; then
    # It would leave the links to an authority that has gone.
    find /etc/ssl/certs -xtype l -delete
    update-ca-certificates
  fi
  if [[ $changed = */systemd/* ]]; then systemctl daemon-reload; fi
  if [[ $changed = */ca-certificates/* || $changed = */proxy.env* || $changed = *logins.* ]]; then restart containerd; fi
  # It would go on with the old logins for five minutes.
  if [[ $changed = */.docker/* ]]; then restart kubelet; fi
  sync
  rm $due
}
