# shellcheck shell=bash disable=SC2034 # for the scripts that follow
# What runtime.h says a runtime's script defines.
service=containerd store=/var/lib/containerd
image_index=$store/io.containerd.metadata.v1.bolt/meta.db

start_unmanaged() {
  containerd &
  unmanaged=$!
  until [ -S /run/containerd/containerd.sock ]; do kill -0 $unmanaged; sleep 0.2; done
}

stop_unmanaged() {
  kill "$unmanaged"
  wait "$unmanaged" || true
  rm -rf $store/io.containerd.grpc.v1.introspection
}

import_archive() {
  # Without --local, containerd 2 sends a file through its transfer service, which is slower.
  local options=(--local)
  if [ "$1" = - ]; then options=(); fi
  ctr --namespace k8s.io images import "${options[@]}" "$1"
}

# Each image that is listed has its size added up, which is what takes the time.
list_images() {
  local names=("${@/#/name==\"}")
  ctr --namespace k8s.io images list "${names[@]/%/\"}"
}

reads_at_start() { [[ $1 = */containerd/config.toml* || $1 = *logins.* ]]; }
