# shellcheck shell=bash

# Starts a libvirtd whose every file lives in FOLDER. The caller must be in mount and network namespaces of its own.
start_private_libvirtd() { # FOLDER
  local folder=$1 path
  mkdir -p "$folder/etc/libvirt" "$folder/var/lib/libvirt/images"
  cp -aL /etc/libvirt/nwfilter "$folder/etc/libvirt/" 2> /dev/null || true
  for path in /etc/libvirt /var/lib/libvirt /var/cache/libvirt /var/log/libvirt /var/log/swtpm; do
    mkdir -p "$folder$path" "$path"
    mount --bind "$folder$path" "$path"
  done
  # swtpm makes a CA at its first run.
  if [ -d /var/lib/swtpm-localca ]; then mount -t tmpfs tmpfs /var/lib/swtpm-localca; fi
  mkdir -p /run/libvirt && mount -t tmpfs tmpfs /run/libvirt
  # Hides the system bus, through which libvirtd would reach the machine's firewalld and machined.
  if [ -d /run/dbus ]; then mount -t tmpfs tmpfs /run/dbus; fi
  # A fresh sysfs shows this namespace's interfaces, and no cgroups for libvirt to manage.
  mount -t sysfs sysfs /sys

  # With a KVM device that cannot work, libvirt probes QEMU anew on every call.
  if [ -e /dev/kvm ] && { [ -n "${TEST_HOST_EMULATES:-}" ] || ! grep -qwE 'vmx|svm' /proc/cpuinfo; }; then
    install -m 600 /dev/null "$folder/no-kvm"
    mount --bind "$folder/no-kvm" /dev/kvm
  fi
  printf '%s\n' 'namespaces = []' 'cgroup_controllers = []' 'security_driver = "none"' > /etc/libvirt/qemu.conf
  # Debian's default. With nftables libvirt needs the kernel's act_csum, which those of many sandboxes lack.
  echo 'firewall_backend = "iptables"' > /etc/libvirt/network.conf
  printf '%s\n' 'auth_unix_rw = "none"' 'auth_unix_ro = "none"' 'unix_sock_group = "libvirt"' \
    'unix_sock_rw_perms = "0770"' "host_uuid = \"$(cat /proc/sys/kernel/random/uuid)\"" > /etc/libvirt/libvirtd.conf

  virtlogd --daemon --pid-file /run/libvirt/virtlogd.pid
  libvirtd --daemon --pid-file /run/libvirt/libvirtd.pid
}
