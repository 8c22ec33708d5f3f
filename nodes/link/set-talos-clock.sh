#!/bin/sh
# set-talos-clock BOOT_TIME: sets the clock so that the node booted at this time, in hundredths of a second.
set -eu
read -r uptime _ < /proc/uptime
now=$((($1 + ${uptime%.*}${uptime#*.} + 50) / 100))
behind=$((now - $(date +%s)))
date -s "@$now"

# Talos's certificates last a day, and it renews them early only when it sees an address that it has never had.
if [ $behind -gt 21600 ]; then
  address=198.18.$((now / 256 % 256)).$((now % 256))/32
  ip address add $address dev lo
  sleep 5
  ip address del $address dev lo
fi
