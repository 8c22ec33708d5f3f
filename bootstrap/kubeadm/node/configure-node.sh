# shellcheck shell=bash disable=SC2154 # the system and the runtime set them
# Keeps a node's mirrors, logins, authorities, proxy and runtime as the cluster file has them. k8slab puts the functions of
# the system and the runtime before it, and a call for each file and one of `finish` after it. It sends it all to bash's
# standard input, so that no password is on a command line.
set -euo pipefail
list=/var/lib/k8slab/settings
# What has changed and is not yet in force, in case this run is cut short.
due=/var/lib/k8slab/settings-due
originals=/var/lib/k8slab/originals
declare -A wanted
mkdir -p ${list%/*}
touch $list $due

put() { # PATH MODE CONTENT
  wanted[$1]=yes
  if [ -e "$1" ] && [ "$(< "$1")" = "${3%$'\n'}" ]; then return; fi
  echo "$1" | tee -a $list >> $due
  printf %s "$3" | install -D -m "$2" /dev/stdin "$1"
}

# For a file that the node had before. It gets that back when the cluster file no longer asks for another.
replace() { # PATH MODE CONTENT
  [ -e "$originals$1" ] || { mkdir -p "$originals${1%/*}" && cp -p "$1" "$originals$1"; }
  put "$@"
}

withdraw() { # PATH
  echo "$1" >> $due
  if [ -e "$originals$1" ]; then cp -p "$originals$1" "$1"; else rm -f "$1"; fi
}

trust() { put "$authorities/k8slab-$1.crt" 0644 "$2"; } # NUMBER CERTIFICATE

# Neither service takes its containers with it.
restart() {
  [ "$(systemctl is-active "$1")" != inactive ] || return 0
  systemctl restart "$1" || { journalctl --unit "$1" --lines 12 --output cat && false; }
}

finish() {
  local path changed
  while read -r path; do
    if [ -n "$path" ] && [ -z "${wanted[$path]:-}" ]; then withdraw "$path"; fi
  done < $list
  printf '%s\n' "${!wanted[@]}" > $list
  changed=$(< $due)
  if [[ $changed = *"$authorities"/* ]]; then update_authorities; fi
  if [[ $changed = */systemd/* ]]; then systemctl daemon-reload; fi
  if [[ $changed = *"$authorities"/* || $changed = */proxy.env* ]] || reads_at_start "$changed"; then restart "$service"; fi
  # It would go on with the old logins for five minutes.
  if [[ $changed = */.docker/* ]]; then restart kubelet; fi
  sync
  rm $due
}
