#!/bin/sh
# Prints one of a node's logs, by the name that it has in the archive.
case $1 in
  journal.log) journalctl --no-pager --output short-iso --lines 20000 ;;
  cloud-init.log | cloud-init-output.log) cat "/var/log/$1" 2> /dev/null || echo 'cloud-init has not run' ;;
  kubeadm.log) cat /var/log/k8slab-kubeadm.log ;;
  # While the API is down, these files are the only way to the control plane's logs.
  static-pods.log) tail -n 300 /var/log/pods/kube-system_*-"$(hostname)"_*/*/*.log ;;
  system.txt) uptime; free -m; df -h; ip address; ip route; systemctl --failed --no-pager ;;
esac
