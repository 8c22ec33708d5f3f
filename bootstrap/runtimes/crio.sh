# shellcheck shell=bash disable=SC2034 # for the scripts that follow
# What runtime.h says a runtime's script defines.
service=crio store=/var/lib/containers/storage
image_index=$store/overlay-images/images.json

start_unmanaged() { :; }
stop_unmanaged() { :; }

# CRI-O's bundle has nothing that imports. Under this name its program does one pull, from any transport and with no
# daemon. It takes the same request from 1.30 to 1.36.
copy_to_store() { # TRANSPORT NAME
  printf '{"Lookup": {"DefaultTransport": "%s"}, "ImageName": "%s",
    "Options": {"SourceCtx": {"SignaturePolicyPath": "/etc/crio/policy.json"}},
    "StoreOptions": {"driver": "overlay", "root": "%s", "runroot": "/run/containers/storage"}}' "$1" "$2" $store |
    (exec -a crio-pull-image crio) > /dev/null
}

import_archive() (
  archive=$1 key=org.opencontainers.image.ref.name
  scratch=$(mktemp -d -p /var/lib)
  trap 'rm -rf "$scratch"' EXIT
  if [ "$1" = - ]; then archive=$scratch/archive && cat > "$archive"; fi
  if [[ $'\n'$(tar -tf "$archive") != *[$'\n'/]index.json* ]]; then
    for name in "${@:2}"; do copy_to_store "docker-archive:$archive:" "$name"; done
    exit
  fi
  tar -C "$scratch" -xf "$archive"
  # Where both are given, only containerd's key has the whole name.
  sed -zi "/\"io.containerd.image.name\"/ {s/\"$key\"/\"tag\"/g; s/\"io.containerd.image.name\"/\"$key\"/g}" "$scratch/index.json"
  grep -oE "\"$key\": *\"[^\"]*/[^\"]*" "$scratch/index.json" | while read -r name; do
    copy_to_store "oci:$scratch:" "${name##*\"}"
  done
)

list_images() {
  crictl images --verbose --no-trunc | while read -r key value; do
    case $key in
      ID:) id=sha256:${value#sha256:} && echo "$id - $id" ;;
      RepoTags: | RepoDigests:) echo "$value - $id" ;;
    esac
  done
}

reads_at_start() { [[ $1 = */crio.conf.d/* || $1 = */registries.conf.d/* ]]; }
