# shellcheck shell=bash
# Gives the running kernel a node's modules, sysctls and huge pages. k8slab adds a call for each.
faults=0
lacks() { echo "the kernel $(uname -r) $1" && faults=1; }

module() { modprobe "$1" 2>&1 || lacks "cannot load the module $1"; }

set_sysctl() { sysctl --quiet --write "$1=$2" 2>&1 || lacks "does not take the sysctl $1 = $2"; }

huge_pages() { # KIB COUNT
  local file=/sys/kernel/mm/hugepages/hugepages-$1kB/nr_hugepages got
  [ -e "$file" ] || { lacks "has no huge pages of $1 KiB on this CPU" && return; }
  echo "$2" > "$file"
  read -r got < "$file"
  [ "$got" = "$2" ] || lacks "found room for only $got of $2 huge pages of $1 KiB; hugepagesz= and hugepages= reserve them earlier"
}

finish() { exit $faults; }
