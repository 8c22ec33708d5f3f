#!/bin/bash
# Mixes the hypervisor's $seed into the kernel's pool, and has the random generator start from that at once.
# 0x5207 is RNDRESEEDCRNG. Perl starts several times as fast as Python, which every image with cloud-init has.
echo "${seed:?}" > /dev/urandom &&
  { perl -e 'ioctl STDIN, 0x5207, 0 or exit 1' || python3 -IS -c 'import fcntl; fcntl.ioctl(0, 0x5207)'; } < /dev/urandom
