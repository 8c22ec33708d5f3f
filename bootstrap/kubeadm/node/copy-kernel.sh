#!/bin/bash
# Writes the running kernel, its initramfs and its arguments to the disk `output`, and tells the host on the console.
set -euo pipefail
exec > /dev/console 2>&1
trap 'echo "k8slab-bake: failed"' EXIT
output=/dev/disk/by-id/virtio-output
release=$(uname -r)

# It may be a partition of its own, which is not mounted this early.
mount /boot 2> /dev/null || true
cd "$(mktemp -d -p /run)"
cat /proc/cmdline > cmdline
ln -s "/boot/vmlinuz-$release" vmlinuz
for file in "/boot/initrd.img-$release" "/boot/initramfs-$release.img"; do [ ! -e "$file" ] || ln -sf "$file" initramfs; done
udevadm settle --exit-if-exists=$output
tar --create --dereference --blocking-factor 2048 --file $output cmdline vmlinuz initramfs
sync $output
echo "k8slab-bake: done"
exec sleep infinity
