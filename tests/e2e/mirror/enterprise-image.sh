# shellcheck shell=bash
# Debian 13, made to differ from Ubuntu as the images of the RHEL family do. None of those is packaged by a distribution.

make_enterprise_like() { # ROOT KERNEL_RELEASE
  rm -rf "$1"/etc/{ssh/ssh_host_*,hostname,resolv.conf,apt} "$1"/var/lib/dbus/machine-id "$1"/usr/bin/{apt,dpkg}*
  : > "$1/etc/machine-id"
  echo 'LABEL=root / xfs defaults 0 0' > "$1/etc/fstab"
  printf '%s\n' 'datasource_list: [NoCloud, None]' \
    'system_info: {network: {renderers: [network-manager], activators: [network-manager]}}' > "$1/etc/cloud/cloud.cfg.d/90-site.cfg"
  sed -i -E '/^ *- (apt|grub)[-_]/d' "$1/etc/cloud/cloud.cfg"
  sed -i 's,secure_path=.*,secure_path = /sbin:/bin:/usr/sbin:/usr/bin,' "$1/etc/sudoers"

  chroot "$1" dracut --quiet --force --no-hostonly --no-early-microcode --modules 'base rootfs-block kernel-modules udev-rules' \
    --drivers 'virtio_pci virtio_blk xfs crc32c_generic' "/boot/initramfs-$2.img" "$2"
  rm -f "$1/boot/initrd.img-$2"
  mkdir -p "$1"/boot/{grub,loader/entries}
  printf '%s\n' "title $2" "linux /boot/vmlinuz-$2" "initrd /boot/initramfs-$2.img" \
    'options root=LABEL=root rw console=ttyS0 quiet security=selinux mitigations=off norandmaps init_on_alloc=0' \
    > "$1/boot/loader/entries/$2.conf"
  printf '%s\n' 'set timeout=0' 'blscfg --path /boot/loader/entries' > "$1/boot/grub/grub.cfg"

  printf '%s\n' SELINUX=enforcing SELINUXTYPE=default > "$1/etc/selinux/config"
  cp "${mirror_sources:?}/like-fedora.cil" "$1/root/"
  chroot "$1" semodule --noreload --install /root/like-fedora.cil
  chroot "$1" setfiles -F -m /etc/selinux/default/contexts/files/file_contexts /
}

build_enterprise_image() { # OUTPUT
  # Only testing's GRUB reads boot loader entries, and only its mkfs.xfs copies a folder with its labels.
  bootstrap makers testing apt grub-common grub-pc-bin xfsprogs
  debian_root enterprise systemd-sysv udev dbus libpam-systemd dracut linux-image-cloud-amd64 cloud-init cloud-guest-utils \
    network-manager openssh-server sudo iproute2 kmod xfsprogs fdisk ca-certificates curl procps python3 \
    selinux-policy-default policycoreutils python3-selinux
  rm -rf makers/tree && cp -al enterprise makers/tree
  # Whatever is written in place must not be shared with the original.
  rm -r makers/tree/{etc,var} && cp -a enterprise/{etc,var} makers/tree/
  rm -rf makers/tree/{etc,usr/*}/netplan makers/tree/usr/sbin/netplan makers/tree/usr/lib/systemd/system-generators/netplan
  make_enterprise_like makers/tree "$(basename enterprise/lib/modules/*)"

  rm -rf makers/tree/dev/*
  rm -f makers/root.raw && truncate --size 2032M makers/root.raw
  chroot makers mkfs.xfs -q -c options=/usr/share/xfsprogs/mkfs/lts_6.12.conf -L root -p /tree /root.raw
  chroot makers grub-mkimage --format i386-pc --output /core.img --prefix '(hd0,msdos1)/boot/grub' \
    biosdisk part_msdos xfs normal blsuki linux gzio
  rm -f disk.raw && truncate --size 2G disk.raw
  echo 'start=32768, type=83, bootable' | sfdisk --quiet disk.raw
  dd status=none conv=notrunc,sparse of=disk.raw if=makers/root.raw bs=1M seek=16
  dd status=none conv=notrunc of=disk.raw if=makers/usr/lib/grub/i386-pc/boot.img bs=440 count=1
  dd status=none conv=notrunc of=disk.raw if=makers/core.img bs=512 seek=1
  qemu-img convert -O qcow2 disk.raw "$1"
  rm -r disk.raw makers/{root.raw,core.img,tree}
}
