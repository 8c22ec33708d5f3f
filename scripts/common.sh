# shellcheck shell=bash
# Shared by the project's scripts.

project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
test_cache=${K8SLAB_TEST_CACHE:-/var/cache/k8slab-test}
export project test_cache

# The Kubernetes release that the tests run, the one that they upgrade from, and the oldest that k8slab takes.
export test_kubernetes=1.34.3 older_test_kubernetes=1.33.4 oldest_test_kubernetes=1.30.3
# The mirror also serves this release of containerd, which a lock file can ask for.
export older_test_containerd=1.7.24

# Debian 12, Debian 13 and Ubuntu 24.04 all have this release. Another may lay some lines out differently.
export llvm=${LLVM:-19}

say() { echo "==> $*" >&2; }

# Runs the calling script again as root, keeping the variables that steer it.
become_root() {
  [ "$(id -u)" = 0 ] && return
  exec sudo --preserve-env=K8SLAB_TEST_CACHE,K8SLAB_TEST_HOST,K8SLAB_UPSTREAM,K8SLAB_EXTRAS,K8SLAB_ENTERPRISE_IMAGE,K8SLAB_TALOS_IMAGE,K8SLAB_TALOS_VERSION,KILLS,LLVM,http_proxy,https_proxy,no_proxy \
    env "PATH=$PATH:/usr/sbin:/sbin" "$0" "$@"
}
