# shellcheck shell=bash disable=SC2034
if [ -d /etc/pki/ca-trust/source/anchors ]; then
  authorities=/etc/pki/ca-trust/source/anchors
  update_authorities() { update-ca-trust extract; }
fi

if [ -e /etc/dnf/dnf.conf ]; then
  settle_system() { systemctl stop --no-block dnf-makecache.timer 2> /dev/null || true; }

  # dnf 4 has no folder for more settings, and knows no exceptions.
  set_package_proxy() {
    local text
    text=$(sed '/^proxy *=/d' /etc/dnf/dnf.conf)
    replace /etc/dnf/dnf.conf "$1" "${text/\[main\]/"[main]"$'\n'"proxy=$2"}"$'\n'
  }
fi
