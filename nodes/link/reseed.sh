#!/bin/bash
# Mixes the hypervisor's $seed into the kernel's pool, and has the random generator start anew. A kernel that watches
# the machine's generation ID has done that by itself, from an ID that is new at each restore.
# 0x5207 is RNDRESEEDCRNG. Perl starts several times as fast as Python, which every image with cloud-init has.
echo "${seed:?}" > /dev/urandom && {
  compgen -G '/sys/bus/*/drivers/vmgenid/*:*' > /dev/null || perl -e 'ioctl STDIN, 0x5207, 0 or exit 1' ||
    python3 -IS -c 'import fcntl; fcntl.ioctl(0, 0x5207)'
} < /dev/urandom
