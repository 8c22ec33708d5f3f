# shellcheck shell=bash disable=SC2154 # the runtime's script comes first
# The user's own builds on a node. k8slab adds one call.
set -euo pipefail
notes=/var/lib/k8slab/builds

# Lines of a name and what it was made from, and one more if kubeadm has made the node a member.
list() {
  if cd $notes 2> /dev/null; then grep -Hs . -- * || true; fi
  if [ -e /var/lib/k8slab/member ]; then echo 'member:'; fi
}

# Until `note`, nothing is known of it.
begin() { mkdir -p $notes && echo changing > "$notes/$1" && sync "$notes/$1"; }

take_program() { # NAME
  begin "$1"
  install /dev/stdin "/usr/local/bin/.$1"
  mv "/usr/local/bin/.$1" "/usr/local/bin/$1"
}

remove_program() { begin "$1" && rm -f "/usr/local/bin/$1"; }

take_image() { # NAME
  begin "$1"
  import_archive - > /dev/null
}

fail_with_log() { journalctl --unit "$1" --lines 12 --output cat && false; }

restart_runtime() { systemctl restart "$service" || fail_with_log "$service"; }

restart_kubelet() {
  systemctl restart kubelet
  systemctl reset-failed kubelet
  until (: <> /dev/tcp/127.0.0.1/10250) 2> /dev/null; do
    [ "$(systemctl show --value --property NRestarts kubelet)" = 0 ] || fail_with_log kubelet
    sleep 0.5
  done
}

# The image's name stays, so it takes a label to make the kubelet start the pod anew.
relabel() { # COMPONENT VALUE
  local manifests=/etc/kubernetes/manifests
  sed "/^    k8slab\/build:/d; s,^  labels:$,&\n    k8slab/build: $2," "$manifests/$1.yaml" | install -m 600 /dev/stdin $manifests/.new
  mv $manifests/.new "$manifests/$1.yaml"
}

note() { # NAME [ORIGIN]
  if [ -n "$2" ]; then echo "$2" > "$notes/$1"; else rm -f "$notes/$1"; fi
}
