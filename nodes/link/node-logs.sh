#!/bin/sh
# Prints one of a node's logs, by the name that it has in the archive.
case $1 in
  journal.log) journalctl --no-pager --output short-iso --lines 20000 ;;
  cloud-init.log | cloud-init-output.log) cat "/var/log/$1" 2> /dev/null || echo 'cloud-init has not run' ;;
  kubeadm.log) cat /var/log/k8slab-kubeadm.log ;;
  # While the API is down, these files are the only way to the control plane's logs.
  static-pods.log) tail -n 300 /var/log/pods/kube-system_*-"$(uname -n)"_*/*/*.log ;;
  system.txt) uname -a; cat /proc/cmdline; uptime; free -m; df -h; lsblk; lsmod; ip address; ip route; systemctl --failed --no-pager ;;
  # The files that the pattern $2 matches, or that lie in such folders.
  list) IFS= && for path in $2; do find -H "$path" -type f -print0; done 2> /dev/null | head -z -n 200 ;;
  file) tail -c 4000000 "$2" ;;
esac
