# shellcheck shell=bash
# A Debian 13 cloud image that boots by BIOS or UEFI, also with Secure Boot, with nothing of Kubernetes on it.

build_cloud_image() { # OUTPUT KERNEL_ARGUMENTS
  # Like Ubuntu's it has AppArmor, systemd-resolved, netplan and unattended upgrades; like Debian's, no iptables.
  debian_root guest systemd-sysv systemd-resolved udev dbus tiny-initramfs linux-image-cloud-amd64 cloud-init \
    cloud-guest-utils netplan.io openssh-server sudo iproute2 kmod e2fsprogs fdisk ca-certificates curl procps python3 \
    apparmor unattended-upgrades tpm2-tools libyajl2
  bootstrap signed trixie extract shim-signed grub-efi-amd64-signed
  rm -f guest/etc/ssh/ssh_host_* guest/var/lib/dbus/machine-id guest/etc/hostname
  : > guest/etc/machine-id
  ln -sf ../run/systemd/resolve/stub-resolv.conf guest/etc/resolv.conf
  echo '/dev/vda1 / ext4 defaults 0 0' > guest/etc/fstab
  echo 'datasource_list: [NoCloud, None]' > guest/etc/cloud/cloud.cfg.d/90-datasource.cfg
  chroot guest systemctl --quiet enable systemd-networkd
  local kernel
  kernel=$(make_initramfs guest)

  cat > grub.cfg <<GRUB
set root=(hd0,msdos1)
linux /boot/vmlinuz-$kernel root=/dev/vda1 rootfstype=ext4 rw console=ttyS0 quiet $2
initrd /boot/initrd.img-$kernel
boot
GRUB
  grub-mkimage --format i386-pc --output core.img --prefix / --config grub.cfg biosdisk part_msdos ext2 linux boot

  # The root partition lies last so that it can grow. No loop device is needed: each part is written at its offset.
  rm -f disk.raw && truncate --size 2G disk.raw
  printf '%s\n' 'start=32768, type=83, bootable' 'start=2048, size=30720, type=ef' | sfdisk --quiet disk.raw
  mke2fs -q -t ext4 -L root -d guest -E offset=$((16 << 20)) disk.raw 2032M
  mformat -i disk.raw@@1M -T 30720 ::
  mmd -i disk.raw@@1M ::EFI ::EFI/BOOT ::EFI/debian
  mcopy -i disk.raw@@1M signed/usr/lib/shim/shimx64.efi.signed ::EFI/BOOT/BOOTX64.EFI
  mcopy -i disk.raw@@1M signed/usr/lib/grub/x86_64-efi-signed/grubx64.efi.signed ::EFI/BOOT/grubx64.efi
  mcopy -i disk.raw@@1M grub.cfg ::EFI/debian/grub.cfg
  dd status=none conv=notrunc of=disk.raw if=/usr/lib/grub/i386-pc/boot.img bs=440 count=1
  dd status=none conv=notrunc of=disk.raw if=core.img bs=512 seek=1
  qemu-img convert -O qcow2 disk.raw "$1"
  rm disk.raw core.img grub.cfg
}
