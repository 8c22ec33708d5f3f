# shellcheck shell=bash
# Shared by the project's scripts.

project=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
test_cache=${K8SLAB_TEST_CACHE:-/var/cache/k8slab-test}
export project test_cache

# The Kubernetes release that the tests run, and the one that they upgrade from.
export test_kubernetes=1.34.3 older_test_kubernetes=1.33.4

say() { echo "==> $*" >&2; }

# Runs the calling script again as root, keeping the variables that steer it.
become_root() {
  [ "$(id -u)" = 0 ] && return
  exec sudo --preserve-env=K8SLAB_TEST_CACHE,K8SLAB_UPSTREAM,KILLS,http_proxy,https_proxy,no_proxy \
    env "PATH=$PATH:/usr/sbin:/sbin" "$0" "$@"
}
