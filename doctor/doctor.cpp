#include "doctor/doctor.h"

#include <fmt/format.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>

#include "core/error.h"
#include "core/http.h"
#include "core/packages.h"
#include "core/process.h"
#include "core/routes.h"
#include "state/hypervisor.h"
#include "up/firewall.h"
#include "up/preflight.h"
#include "virt/lock.h"
#include "virt/memory_claim.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;
using enum Finding::Level;

bool switch_is_on(const Path& file) {
  return access(file.c_str(), R_OK) == 0 && read_file(file).find_first_of("1Y") == 0;
}

Finding check_version(const Hypervisor& hypervisor) {
  const Version version = hypervisor.connection.version();
  if (version >= Version{9, 0, 0})
    return {"libvirt", ok, version.str() + " answers at " + printable_url(hypervisor.host.uri)};
  return {"libvirt", problem, version.str() + " is older than 9.0",
          "Use Debian 12, Ubuntu 24.04 or later on the hypervisor."};
}

Finding check_kvm(const Hypervisor& hypervisor) {
  if (hypervisor.platform.kvm) return {"KVM", ok, "guests run at full speed"};
  const auto level = hypervisor.host.accel == Accel::kvm ? problem : warning;
  const std::string effect = ", so guests are emulated, and a cluster takes minutes";
  if (hypervisor.connection.uri().is_local() && !cpu_can_virtualise()) {
    return {"KVM", level, "the CPU offers no virtualisation" + effect,
            "Turn on VT-x or AMD-V in the firmware, or nested virtualisation for this VM."};
  }
  return {"KVM", level, "libvirt cannot use /dev/kvm" + effect,
          "sudo modprobe kvm_intel || sudo modprobe kvm_amd; sudo chgrp kvm /dev/kvm && sudo chmod 660 /dev/kvm"};
}

Finding check_dnsmasq() {
  if (can_run("dnsmasq") || access("/usr/sbin/dnsmasq", X_OK) == 0) return {"dnsmasq", ok, "it is installed"};
  return {"dnsmasq", problem, "libvirt's networks need it for DHCP and DNS",
          install_command({"dnsmasq-base", "dnsmasq", "dnsmasq"})};
}

Finding check_forwarding(const Hypervisor& hypervisor) {
  if (switch_is_on("/proc/sys/net/ipv4/ip_forward")) return {"forwarding", ok, "it is on"};
  if (std::ranges::none_of(hypervisor.networks, [](const NetworkInfo& info) { return info.active && info.forwards; }))
    return {"forwarding", ok, "libvirt turns it on with the first network"};
  return {"forwarding", problem, "it was turned off after libvirt's networks started",
          "sudo sysctl -w net.ipv4.ip_forward=1"};
}

Finding check_firewall(const Hypervisor& hypervisor, const Cluster& cluster) {
  Strings causes;
  Strings remedies;
  for (const auto& [cause, remedy] : firewall_troubles(cluster, hypervisor.connection)) {
    causes.push_back(cause);
    remedies.push_back(remedy);
  }
  if (causes.empty()) return {"firewall", ok, "no policy is known to be in the way"};
  return {"firewall", warning, join(causes, "; "), join(remedies, " && ")};
}

Finding check_locks(const Hypervisor& hypervisor) {
  try {
    const HypervisorLock lock({&hypervisor.connection}, "a trial", std::try_to_lock);
    return {"locks", ok, "libvirt's secret driver holds them"};
  } catch (const Error& error) {
    return {"locks", problem, error.message, error.hint};
  }
}

/// An access list is taken to be there for QEMU's sake.
bool can_enter(const passwd& user, const Path& folder) {
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0 || getxattr(folder.c_str(), "system.posix_acl_access", nullptr, 0) > 0)
    return true;
  return (status.st_mode & (status.st_uid == user.pw_uid   ? S_IXUSR
                            : status.st_gid == user.pw_gid ? S_IXGRP
                                                           : S_IXOTH)) != 0;
}

Finding check_pool_folder(const Pool& pool) {
  const passwd* user = getpwnam("libvirt-qemu") != nullptr ? getpwnam("libvirt-qemu") : getpwnam("qemu");
  Strings shut;
  for (Path folder = pool.folder(); user != nullptr && folder.has_relative_path(); folder = folder.parent_path()) {
    if (!can_enter(*user, folder)) shut.push_back(folder);
  }
  if (shut.empty()) return {"pool", ok, "QEMU can enter " + pool.folder().string()};
  return {"pool", problem, fmt::format("QEMU's user, {}, cannot enter {}", user->pw_name, join(shut, " or ")),
          fmt::format("sudo setfacl -m u:{}:x {}", user->pw_name, shell_command(shut))};
}

Finding check_apparmor(const Pool& pool) {
  if (!switch_is_on("/sys/module/apparmor/parameters/enabled")) return {"AppArmor", ok, "it is not in use"};
  if (!contains(pool.folder().string(), "/.")) return {"AppArmor", ok, "libvirt's profile covers the pool"};
  return {"AppArmor", problem,
          "libvirt's profile cannot follow backing files in a hidden folder such as " + pool.folder().string(),
          "Set `libvirt: {pool: k8slab}` in the cluster file; k8slab makes that pool under /var/lib/libvirt/images."};
}

/// Empty for a folder that is not there yet, or that this user may not look at.
std::string selinux_type_of(const Path& folder) {
  std::array<char, 256> label{};
  getxattr(folder.c_str(), "security.selinux", label.data(), label.size() - 1);
  const Strings parts = split(label.data(), ':');
  return parts.size() > 2 ? parts[2] : "";
}

Finding check_selinux(const Hypervisor& hypervisor) {
  if (!hypervisor.platform.selinux) return {"SELinux", ok, "it is not in use"};
  const std::string pool = hypervisor.pool->folder();
  if (const auto type = selinux_type_of(pool); !type.empty() && !type.ends_with("virt_image_t") && type != "nfs_t") {
    return {"SELinux", warning, fmt::format("QEMU may be kept from {}, which is {}", pool, type),
            fmt::format("sudo semanage fcontext -a -t virt_image_t {} && sudo restorecon -R {}",
                        shell_quote(pool + "(/.*)?"), shell_quote(pool))};
  }
  return {"SELinux", ok, "its labels suit the pool; console logs go to " + selinux_log_folder().string()};
}

Finding check_room(const std::string& check, Bytes available, Bytes needed, const std::string& fix) {
  const std::string detail =
      fmt::format("{} is available, and the cluster needs about {}", format_size(available), format_size(needed));
  return available >= needed ? Finding{check, ok, detail} : Finding{check, problem, detail, fix};
}

void check_capacity(const Hypervisor& hypervisor, const Cluster& cluster, std::vector<Finding>& findings) {
  Bytes memory = 0;
  Bytes disk = 0;
  for (const auto& node : cluster.nodes) {
    const auto* domain = hypervisor.domain(node.domain);
    if (node.host != hypervisor.host.name || (domain != nullptr && domain->power != Power::off)) continue;
    memory += node.memory;
    disk += written_by_a_node;
  }
  findings.push_back(
      check_room("memory", unclaimed_memory(hypervisor.connection, memory), memory, "k8slab gc; k8slab list"));
  if (hypervisor.pool->is_active()) {
    hypervisor.pool->refresh();
    findings.push_back(check_room("disk", hypervisor.pool->available(), disk, "k8slab gc; k8slab images prune"));
  } else if (std::error_code unknown; hypervisor.connection.uri().is_local()) {
    const Path folder = fs::exists(hypervisor.pool->folder(), unknown) ? hypervisor.pool->folder() : "/var/lib";
    findings.push_back(check_room("disk", fs::space(folder, unknown).available, disk, "k8slab images prune --all"));
  }
}

Finding check_return_route(const Hypervisor& hypervisor, const Network& network) {
  const auto address =
      hypervisor.connection.uri().is_local() ? outward_address() : Ip::parse(hypervisor.connection.uri().host);
  return {"return route", warning,
          fmt::format("nodes on {} reach the outside only if the router sends {} back here", network.name,
                      network.cidr.str()),
          fmt::format("On the router, run `ip route add {} via {}`.", network.cidr.str(),
                      address ? address->str() : "HYPERVISOR_ADDRESS")};
}

}  // namespace

bool is_fit(const std::vector<Finding>& findings) {
  return std::ranges::count(findings, problem, &Finding::level) == 0;
}

std::vector<Finding> examine_host(const Host& host, const Cluster& cluster) {
  std::vector<Finding> findings;
  std::string check = "libvirt";
  try {
    Hypervisor hypervisor(host);
    findings.push_back(check_version(hypervisor));
    check = "QEMU";
    hypervisor.platform = hypervisor.connection.platform();
    findings.insert(
        findings.end(),
        {{check, ok, hypervisor.connection.qemu_version().str() + " runs " + hypervisor.platform.arch + " guests"},
         check_kvm(hypervisor),
         check_locks(hypervisor)});
    check = "pool";
    const Pool& pool = hypervisor.pool.emplace(hypervisor.connection, host.pool);
    if (hypervisor.connection.uri().is_local()) {
      findings.insert(findings.end(),
                      {check_dnsmasq(), check_forwarding(hypervisor), check_firewall(hypervisor, cluster),
                       check_pool_folder(pool), check_apparmor(pool), check_selinux(hypervisor)});
    } else {
      findings.push_back({"host", warning, "its firewall, folders and programs can be checked only there",
                          "Run `k8slab doctor` on the hypervisor."});
    }
    check_capacity(hypervisor, cluster, findings);
    for (const auto& network : cluster.networks) {
      if (network.mode == NetworkMode::route) findings.push_back(check_return_route(hypervisor, network));
    }
  } catch (const Error& error) {
    findings.push_back({check, problem, error.message, error.hint});
  }
  return findings;
}

}  // namespace k8slab
