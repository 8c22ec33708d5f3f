"""Kernels that only print a line and halt, packed as real ones are."""

import lzma
from pathlib import Path

from harness.programs import run
from harness.small_mirror import halting_disk, tar_gz


def halting_kernel(text: str) -> bytes:
    """QEMU enters it at 0x200, from where a jump leads past the header of boot protocol 2.3."""
    header = bytearray(0x240)
    header[0x1F1], header[0x211] = 3, 1
    header[0x200:0x208] = b"\xeb\x3eHdrS\x03\x02"
    header[0x22C:0x230] = (0x37FFFFFF).to_bytes(4, "little")
    return bytes(header) + halting_disk(8192, text)


def kernel_files(release: str, top: str = "") -> dict[str, bytes]:
    modules = f"{top}lib/modules/{release}"
    index = b"kernel/virtio_blk.ko.xz: kernel/virtio.ko\nkernel/virtio.ko:\n"
    return {
        f"{top}boot/vmlinuz-{release}": halting_kernel(f"kernel {release}"),
        f"{top}boot/config-{release}": b"CONFIG_A=y\n",
        f"{modules}/kernel/virtio_blk.ko.xz": lzma.compress(b"disks"),
        f"{modules}/kernel/virtio.ko": b"bus",
        f"{modules}/modules.builtin": b"",
        f"{modules}/modules.dep": index,
        f"{modules}/modules.dep.bin": b"",
    }


def write_deb(path: Path, files: dict[str, bytes]) -> None:
    data = path.parent / "data.tar.gz"
    data.write_bytes(tar_gz(files))
    run("bsdtar", "--format", "ar", "-C", path.parent, "-cf", path, data.name)
