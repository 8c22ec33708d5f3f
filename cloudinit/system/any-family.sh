# shellcheck shell=bash disable=SC2034 # for the scripts that follow
# What k8slab asks of a family of distributions. The file of the image's family overrides these.

# At each boot, and while baking: keeps the system's own chores away from a cluster that is starting.
settle_system() { :; }

# Where certificates of authorities go, and what makes them count.
authorities=/etc/k8slab/authorities
update_authorities() { echo "k8slab does not know where this image keeps its authorities; add yours with cloudInit" && return 1; }

# It writes with `put` or `replace`, of configure-node.
set_package_proxy() { :; } # MODE URL DIRECT_HOST...

# k8slab's programs are in /usr/local/bin.
extend_path_of_sudo() {
  if grep -qsE '^Defaults.*secure_path' /etc/sudoers && ! grep -qE '^Defaults.*secure_path.*/usr/local/bin' /etc/sudoers; then
    (umask 337 && echo 'Defaults secure_path=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin' > /etc/sudoers.d/k8slab)
  fi
}
