#include "virt/held_memory.h"

#include "virt/internal.h"

namespace k8slab {
namespace {

/// A figure such as "RssAnon" of /proc/PID/status.
Bytes figure_in(const std::string& status, const std::string& name) {
  const auto line = status.find("\n" + name + ":");
  return line == std::string::npos ? 0 : std::strtoull(&status[line + name.size() + 2], nullptr, 10) * KiB;
}

/// Nothing if the process has ended, or is another's in this one's PID namespace.
std::optional<HeldMemory> held_by_local_process(const std::string& name, const std::string& uuid) {
  try {
    const Path process = Path("/proc") / trim(read_file("/run/libvirt/qemu/" + name + ".pid"));
    if (!contains(read_file(process / "cmdline"), uuid)) return std::nullopt;
    const std::string status = read_file(process / "status");
    return HeldMemory{figure_in(status, "VmRSS"), figure_in(status, "RssAnon") + figure_in(status, "RssShmem")};
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

HeldMemory held_memory(const Connection& connection, const std::string& name) {
  const auto domain = find_domain(connection, name);
  if (!domain) return {};
  if (const auto held = held_by_local_process(name, uuid_of(domain, virDomainGetUUIDString))) return *held;
  std::array<virDomainMemoryStatStruct, VIR_DOMAIN_MEMORY_STAT_NR> figures{};
  const int count = virDomainMemoryStats(domain.get(), figures.data(), figures.size(), 0);
  for (int index = 0; index < count; ++index) {
    if (figures.at(index).tag == VIR_DOMAIN_MEMORY_STAT_RSS) return {figures.at(index).val * KiB};
  }
  return {};
}

}  // namespace k8slab
