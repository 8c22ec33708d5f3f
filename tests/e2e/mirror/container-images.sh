# shellcheck shell=bash
# Container images under upstream's names, made of the programs in ./tools and pushed to the registry on loopback.

add_programs() { # ROOT PATH...: programs from ./tools, with the libraries that they load
  local root=$1 program file
  shift
  for program; do
    for file in "$program" /lib64/ld-linux-x86-64.so.2 $(chroot tools ldd "$program" 2> /dev/null | grep -o '/[^ ]*'); do
      chroot tools cat "$file" | install -D /dev/stdin "$root$file"
    done
  done
}

add_shell() { # ROOT
  add_programs "$1" /usr/bin/busybox
  mkdir -p "$1"/{bin,tmp} && chmod 1777 "$1/tmp"
  local name
  for name in $(chroot tools busybox --list); do ln -sf /usr/bin/busybox "$1/bin/$name"; done
}

push_image() { # REPOSITORY:TAG ENTRYPOINT...: takes ./root as the image's one layer, and removes it
  local reference=$1
  shift
  # umoci does not pad a layer's last file, which tar takes for a cut. A folder needs no padding.
  mkdir -p root/var
  rm -rf oci && umoci init --layout oci && umoci new --image oci:image
  umoci insert --image oci:image root /
  umoci config --image oci:image --config.env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/bin \
    "${@/#/--config.entrypoint=}"
  skopeo --insecure-policy copy --quiet --dest-tls-verify=false oci:oci:image "docker://127.0.0.1:5000/$reference"
  rm -rf oci root
}

add_go_program() { # FILE
  install -D "$1" "tools/usr/local/bin/${1##*/}"
  add_programs root "/usr/local/bin/${1##*/}"
}

push_kubernetes_images() { # VERSION PROGRAMS_FOLDER COREDNS_FOLDER
  local version=$1 minor=${1%.*} name
  for name in kube-apiserver kube-controller-manager kube-scheduler; do
    add_go_program "$2/$name"
    push_image "$name:v$version" "$name"
  done

  add_go_program "$2/kube-proxy"
  # The statistic match, which balances a Service, loads libm by itself.
  add_programs root /usr/sbin/nft /usr/sbin/xtables-nft-multi /usr/lib/x86_64-linux-gnu/libm.so.6
  for name in {iptables,ip6tables}{,-save,-restore}; do ln -s xtables-nft-multi "root/usr/sbin/$name"; done
  (cd tools && cp -a --parents usr/lib/x86_64-linux-gnu/xtables ../root/)
  push_image "kube-proxy:v$version" kube-proxy

  add_shell root
  add_programs root /usr/bin/etcd /usr/bin/etcdctl /usr/bin/etcdutl
  install -D "${mirror_sources:?}/stand-ins/etcd" root/usr/local/bin/etcd
  push_image "etcd:$(catalogue kubernetes "$minor" etcd)" etcd

  add_shell root
  add_go_program "$3/coredns"
  install -D "$mirror_sources/stand-ins/coredns" root/coredns
  push_image "coredns/coredns:$(catalogue kubernetes "$minor" coredns)" /coredns

  add_programs root /usr/bin/catatonit
  push_image "pause:$(catalogue kubernetes "$minor" pause)" catatonit -P
}

push_other_images() {
  add_shell root
  push_image library/busybox:1.37 sh
  local name
  name=$(catalogue containerImages busybox)
  add_shell root
  push_image "${name#*/}" sh

  install -D "$(command -v docker-registry)" tools/usr/local/bin/registry
  add_programs root /usr/local/bin/registry
  push_image library/registry:2.8.3 registry

  local keepalived
  keepalived=$(catalogue containerImages keepalived)
  add_shell root
  add_programs root /usr/sbin/keepalived /usr/bin/curl
  install -D -m 644 {tools,root}/etc/keepalived/keepalived.config-opts
  mkdir -p root/{etc,run} && echo 'root:x:0:0::/:/bin/sh' > root/etc/passwd && echo 'root:x:0:' > root/etc/group
  push_image "${keepalived#*/}" keepalived
}
