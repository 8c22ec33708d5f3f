#!/bin/busybox sh
# shellcheck shell=dash
# The initramfs of a group's own kernel. It mounts the node's disk, gives it the kernel's modules, and starts its init.
/bin/busybox --install -s /bin
export PATH=/bin
mkdir -p /dev /proc /sys /root
mount -t devtmpfs dev /dev
mount -t proc proc /proc
mount -t sysfs sys /sys

# The kernel then panics, which k8slab notices.
give_up() {
  echo "k8slab: $1" > /dev/console
  sleep 1
  exit 1
}

# Each list has the modules that one driver needs, in order. It is empty where the driver is built in.
load() {
  while read -r module; do insmod "$module" 2> /dev/null; done < "/early/$1"
}

load virtio_pci
load virtio_blk
for _ in 1 2 3 4 5; do [ -e /sys/block/vda ] || sleep 1; done
[ -e /sys/block/vda ] || give_up "this kernel finds no disk; it needs CONFIG_VIRTIO_PCI and CONFIG_VIRTIO_BLK"
[ -e /dev/vda ] || give_up "this kernel needs CONFIG_DEVTMPFS"

# In a cloud image, the root file system has the largest partition.
disk=vda largest=0
for partition in /sys/block/vda/vda*; do
  read -r size 2> /dev/null < "$partition/size" && [ "$size" -gt "$largest" ] && disk=${partition##*/} largest=$size
done
load crc32c_generic
mount_as() { load "$1"; mount -t "$1" "/dev/$disk" /root 2> /dev/null; }
mount_as ext4 || mount_as xfs || mount_as btrfs || give_up "this kernel cannot mount /dev/$disk as ext4, XFS or Btrfs"
if [ ! -d /root/etc ] && [ -d /root/root/etc ]; then umount /root && mount -t btrfs -o subvol=root "/dev/$disk" /root; fi

# They lie aside, so that those of the image's own kernel stay whole, even if it is of the same release.
kept=/root/usr/local/lib/k8slab/modules
if ! cmp -s /recipe $kept/recipe; then
  rm -rf $kept
  { mkdir -p ${kept%/*} && cp -a /modules $kept && sync && cp /recipe $kept/; } || give_up "the disk has no room for the modules"
fi
folder=/root/lib/modules/$(uname -r)
mkdir -p "$folder"
mount -o bind $kept "$folder"

umount /proc /sys /dev
exec switch_root /root /sbin/init "$@"
