#include "virt/connection.h"

#include <fmt/format.h>

#include "core/architecture.h"
#include "core/digest.h"
#include "core/http.h"
#include "core/packages.h"
#include "core/process.h"
#include "virt/internal.h"

namespace k8slab {
namespace {

Version version_from(unsigned long number) {
  const auto digits = static_cast<int>(number);
  return {digits / 1'000'000, digits / 1000 % 1000, digits % 1000};
}

constexpr const char* start_modular_daemons =
    "sudo systemctl enable --now virt{qemu,network,nwfilter,secret,storage}d.socket";

/// Fedora and RHEL have a daemon for each of libvirt's drivers, where Debian and Ubuntu have one for all.
const char* start_command() {
  const bool is_modular = can_run("virtqemud") || (can_run("dnf") && !can_run("apt-get"));
  return is_modular ? start_modular_daemons : "sudo systemctl start libvirtd";
}

virConnectPtr open(const LibvirtUri& uri) {
  // Without a handler libvirt prints every error, even an expected "not found".
  virInitialize();
  virSetErrorFunc(nullptr, [](void* /*data*/, virErrorPtr /*error*/) {});
  start_event_loop();
  if (auto* connection = virConnectOpenAuth(uri.str().c_str(), virConnectAuthPtrDefault, 0)) {
    // The pings are frequent because libvirt 9's client can leave one thread's call unsent while another's is under
    // way, until some message wakes it. A minute's silence ends the connection, though not a call of that client.
    virConnectSetKeepAlive(connection, 1, 60);
    return connection;
  }

  Error error = libvirt_error("be reached at " + printable_url(uri.str()));
  const std::string reason = lower(error.message);
  if (!uri.ssh_command().empty()) {
    error.hint = fmt::format("Check that `{} virsh version` works.", shell_command(uri.ssh_command()));
  } else if (contains(reason, "permission denied") || contains(reason, "authentication")) {
    error.hint = "Join the libvirt group with `sudo usermod -aG libvirt $USER`, then log in again.";
  } else {
    error.hint = fmt::format(
        "Install and start it (`{}`, then `{}`), or name another hypervisor with --connect.",
        install_command({"libvirt-daemon-system qemu-system-x86", "libvirt-daemon-kvm", "libvirt qemu-base dnsmasq"}),
        start_command());
  }
  throw Error(error);
}

pugi::xml_document capabilities_of(virConnectPtr connection) {
  return take_xml(virConnectGetCapabilities(connection), "describe the host");
}

}  // namespace

Connection::Connection(const std::string& uri)
    : uri_(LibvirtUri::parse(uri)), handle_(open(uri_), virConnectClose), events_(handle_.get()) {}

Connection::Loan Connection::borrow() const {
  // One is opened at a time, since sshd refuses a crowd of logins.
  const std::scoped_lock lock(spares_mutex_);
  if (spares_.empty()) spares_.emplace_back(open(uri_), virConnectClose);
  Loan loan(spares_.back().release(), [this](virConnectPtr spare) {
    const std::scoped_lock returning(spares_mutex_);
    spares_.emplace_back(spare, virConnectClose);
  });
  spares_.pop_back();
  return loan;
}

Version Connection::version() const {
  unsigned long number = 0;
  check(virConnectGetLibVersion(get(), &number), "tell its version");
  return version_from(number);
}

Version Connection::qemu_version() const {
  unsigned long number = 0;
  check(virConnectGetVersion(get(), &number), "tell QEMU's version");
  return version_from(number);
}

std::string Connection::security_model() const {
  virSecurityModel security{};
  check(virNodeGetSecurityModel(get(), &security), "tell how it confines guests");
  return security.model;
}

Platform Connection::platform() const {
  const auto capabilities = capabilities_of(get());
  const std::string machine = capabilities.select_node("/capabilities/host/cpu/arch").node().text().get();
  Platform platform{.arch = arch_name(machine), .selinux = uses_selinux()};
  const auto guest =
      capabilities.select_node(fmt::format("/capabilities/guest/arch[@name='{}']", machine).c_str()).node();
  if (guest.empty()) {
    throw Error("libvirt finds no QEMU for " + machine,
                "Install it on the hypervisor, as with `" +
                    install_command(
                        {platform.arch == "arm64" ? "qemu-system-arm" : "qemu-system-x86", "qemu-kvm", "qemu-base"}) +
                    "`.");
  }
  // libvirt offers KVM wherever the device exists, even on a CPU where a guest would hang.
  platform.kvm =
      !guest.find_child_by_attribute("domain", "type", "kvm").empty() && (!uri_.is_local() || local_platform().kvm);
  return platform;
}

std::string Connection::cpu_signature() const {
  const auto capabilities = capabilities_of(get());
  const auto cpu = capabilities.select_node("/capabilities/host/cpu").node();
  std::set<std::string> features;
  for (const auto& feature : cpu.children("feature")) features.insert(feature.attribute("name").value());
  return fmt::format("{} {} (features {})", cpu.child_value("vendor"), cpu.child_value("model"),
                     sha256(join({features.begin(), features.end()}, " ")).substr(0, 8));
}

std::set<std::string> Connection::machine_types() const {
  const auto capabilities = capabilities_of(get());
  std::set<std::string> types;
  for (const auto& type : capabilities.select_nodes("/capabilities/guest/arch//machine"))
    types.insert(type.node().text().get());
  return types;
}

Bytes Connection::available_memory() const {
  int count = 0;
  check(virNodeGetMemoryStats(get(), VIR_NODE_MEMORY_STATS_ALL_CELLS, nullptr, &count, 0), "read the host's memory");
  std::vector<virNodeMemoryStats> figures(count);
  check(virNodeGetMemoryStats(get(), VIR_NODE_MEMORY_STATS_ALL_CELLS, figures.data(), &count, 0),
        "read the host's memory");
  std::map<std::string, Bytes> sizes;
  for (const auto& figure : figures) sizes[figure.field] = figure.value * KiB;
  // libvirt has passed the kernel's own estimate on since 12.3.
  return sizes.contains("available") ? sizes["available"] : sizes["free"] + sizes["buffers"] + sizes["cached"];
}

std::string advice_on_drivers(const std::string& message) {
  for (const std::string driver : {"network", "nwfilter", "secret", "storage"}) {
    if (contains(message, "virt" + driver + "d-sock"))
      return fmt::format("libvirt's {} driver does not run. On the hypervisor, run `{}`.", driver,
                         start_modular_daemons);
    const bool is_unsupported = contains(message, "not supported by the connection driver");
    if (is_unsupported && contains(lower(message.substr(message.rfind(':'))), driver)) {
      return fmt::format(
          "libvirt lacks its {0} driver. On the hypervisor, install libvirt-daemon-driver-{0} and restart libvirtd.",
          driver);
    }
  }
  return "";
}

bool cpu_can_virtualise() {
  const std::string flags = replace_all(read_file("/proc/cpuinfo"), "\n", " ");
  // Only x86 has these flags; on arm64, /dev/kvm exists only where it works.
  return !contains(flags, "flags") || contains(flags, " vmx ") || contains(flags, " svm ");
}

Platform local_platform() {
  return {local_arch(), std::filesystem::exists("/dev/kvm") && cpu_can_virtualise(),
          std::filesystem::exists("/sys/fs/selinux/enforce")};
}

}  // namespace k8slab
