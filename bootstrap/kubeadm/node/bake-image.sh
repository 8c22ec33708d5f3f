#!/bin/bash
# bake-image: installs the payload, forgets this boot, and tells the host on the console. It follows any-family.sh.
# It runs in cloud-init's first stage, where systemd starts no service yet.
set -euo pipefail
exec > /run/k8slab-bake.log 2>&1
trap '{ tail -n 10 /run/k8slab-bake.log; echo "k8slab-bake: failed"; } > /dev/console' EXIT
export PATH=/usr/local/sbin:/usr/local/bin:$PATH

udevadm settle --exit-if-exists=/dev/disk/by-id/virtio-payload
/usr/local/lib/k8slab/install-runtime unmanaged
settle_system
extend_path_of_sudo

# None of these helps a node, and some restart services under a cluster that is starting.
systemctl --quiet --no-reload mask {apt-daily,apt-daily-upgrade,dnf-makecache,dpkg-db-backup,e2scrub_all,fwupd-refresh,man-db}.timer \
  {motd-news,update-notifier-download,update-notifier-motd}.timer \
  {apport,e2scrub_reap,ModemManager,pollinate,udisks2,unattended-upgrades}.service
# Every reload of systemd runs every generator.
mkdir -p /etc/systemd/system-generators
for generator in systemd-{debug,hibernate-resume,run,ssh,system-update,tpm2}-generator; do
  ln -sf /dev/null "/etc/systemd/system-generators/$generator"
done

# Ubuntu's GRUB would take this boot, which never ends, for one that failed.
grub-editenv /boot/grub/grubenv unset recordfail initrdfail || true
umount /etc/machine-id || true
: > /etc/machine-id
rm -rf /etc/k8slab /etc/ssh/ssh_host_* /var/lib/cloud/* /var/log/cloud-init*.log /var/log/journal/* \
  /var/lib/systemd/{random-seed,credential.secret}
[ -L /var/lib/dbus/machine-id ] || rm -f /var/lib/dbus/machine-id
sync
fsfreeze --freeze /
echo "k8slab-bake: done" > /dev/console
exec sleep infinity
