# shellcheck shell=bash disable=SC2034
if [ -d /usr/local/share/ca-certificates ]; then
  authorities=/usr/local/share/ca-certificates
  update_authorities() {
    # It would leave the links to an authority that has gone.
    find /etc/ssl/certs -xtype l -delete
    update-ca-certificates
  }
fi

if [ -d /etc/apt/apt.conf.d ]; then
  settle_system() {
    # A run of apt that began with the boot may still hold its lock.
    printf '%s\n' 'DPkg::Lock::Timeout "300";' 'Acquire::Retries "3";' > /etc/apt/apt.conf.d/90k8slab
    systemctl stop --no-block apt-daily.timer apt-daily-upgrade.timer 2> /dev/null || true
  }

  set_package_proxy() {
    local text='' scheme host
    for scheme in http https; do
      text+="Acquire::$scheme::Proxy \"$2\";"$'\n'
      for host in "${@:3}"; do text+="Acquire::$scheme::Proxy::$host \"DIRECT\";"$'\n'; done
    done
    put /etc/apt/apt.conf.d/91k8slab-proxy "$1" "$text"
  }
fi
