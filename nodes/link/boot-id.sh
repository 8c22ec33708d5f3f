#!/bin/bash
# Prints the ID of the present boot, unless the node is starting or shutting down. It starts no program, to be quick.
[ -e /run/nologin ] || { read -r id < /proc/sys/kernel/random/boot_id && echo "boot $id"; }
