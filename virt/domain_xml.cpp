#include "virt/domain_xml.h"

#include <algorithm>

#include "virt/channel.h"
#include "virt/filters.h"
#include "virt/folder_server.h"
#include "virt/internal.h"
#include "virt/pool.h"
#include "virt/special_hardware.h"

namespace k8slab {
namespace {

void add_os(pugi::xml_node domain, const VmSettings& vm, const Platform& platform,
            const std::optional<DirectBoot>& boot) {
  const bool arm = platform.arch == "arm64";
  auto os = add(domain, "os");
  add_text(os, "type", "hvm",
           {{"arch", arm ? "aarch64" : "x86_64"},
            {"machine", !vm.machine.empty() ? vm.machine
                        : arm               ? "virt"
                                            : "q35"}});
  if (vm.uefi || arm) {
    os.append_attribute("firmware") = "efi";
    auto firmware = add(os, "firmware");
    for (const char* feature : {"enrolled-keys", "secure-boot"})
      add(firmware, "feature", {{"enabled", vm.has_secure_boot ? "yes" : "no"}, {"name", feature}});
    // Otherwise libvirt 12 takes Debian's firmware for AMD's encrypted guests, which keeps no variables.
    add(os, "loader", {{"stateless", "no"}});
  }
  if (boot) {
    add_text(os, "kernel", boot->kernel);
    add_text(os, "initrd", boot->initramfs);
    add_text(os, "cmdline", boot->arguments);
  }
  for (const auto& device : vm.boot) add(os, "boot", {{"dev", device}});
  add(add(domain, "features"), "acpi");
}

void add_cpu(pugi::xml_node domain, const VmSettings& vm, const Platform& platform) {
  std::string mode = vm.cpu_mode.empty() ? "host-passthrough" : vm.cpu_mode;
  if (!platform.kvm && mode.starts_with("host-")) mode = emulated_cpu(platform);
  if (mode.starts_with("host-") || mode == "maximum") {
    add(domain, "cpu", {{"mode", mode}});
  } else {
    add_text(add(domain, "cpu", {{"mode", "custom"}}), "model", mode);
  }
}

/// By path rather than by volume, which AppArmor's helper cannot resolve. k8slab's own are on virtio, which every image
/// sees.
void add_disks(pugi::xml_node devices, const Node& node, const NodeVolumes& volumes, const Path& pool_folder,
               bool disposable) {
  const auto add_disk = [&](const std::string& volume, const std::string& device, const std::string& bus) {
    const bool iso = volume.ends_with(".iso");
    auto disk = add(devices, "disk", {{"type", "file"}, {"device", "disk"}});
    auto driver = add(disk, "driver", {{"name", "qemu"}, {"type", format_of(volume)}});
    if (!iso) driver.append_attribute("discard") = "unmap";
    if (!iso && disposable) driver.append_attribute("cache") = "unsafe";
    add(disk, "source", {{"file", pool_folder / volume}});
    add(disk, "target", {{"dev", device}, {"bus", bus.empty() ? "virtio" : bus}});
    return disk;
  };
  add_text(add_disk(volumes.root, "vda", ""), "serial", "root");
  char letter = 'b';
  int nvme_controllers = 0;
  Disks all = node.disks;
  all.insert(all.end(), node.shared_disks.begin(), node.shared_disks.end());
  for (std::size_t index = 0; index < all.size(); ++index) {
    const ExtraDisk& extra = all[index];
    const bool is_own = index < node.disks.size();
    auto disk = add_disk(is_own ? volumes.extra[index] : volumes.shared[index - node.disks.size()],
                         device_name(all, index), extra.bus);
    if (!is_own) add(disk, "shareable");
    if (!extra.sector_size.empty())
      add(disk, "blockio", {{"logical_block_size", extra.sector_size}, {"physical_block_size", extra.sector_size}});
    if (extra.bus.empty()) ++letter;
    // An NVMe disk's serial is that of its controller.
    add_text(extra.bus == "nvme"
                 ? add(devices, "controller", {{"type", "nvme"}, {"index", std::to_string(nvme_controllers++)}})
                 : disk,
             "serial", extra.serial());
  }
  for (const auto& [volume, serial] : {std::pair(volumes.seed, "seed"), std::pair(volumes.payload, "payload")}) {
    if (volume.empty()) continue;
    auto disk = add_disk(volume, std::string("vd") + letter++, "");
    add_text(disk, "serial", serial);
    add(disk, "readonly");
  }
  // Left to itself, libvirt puts seven disks on a controller, and adds more of a model that cloud kernels lack.
  for (int index = 0; index * 7 < std::ranges::count(all, "scsi", &ExtraDisk::bus); ++index)
    add(devices, "controller", {{"type", "scsi"}, {"index", std::to_string(index)}, {"model", "virtio-scsi"}});
}

/// Over virtiofs, since Debian's cloud kernel has no 9p.
void add_folders(pugi::xml_node domain, const Node& node) {
  if (node.folders.empty()) return;
  auto memory = add(domain, "memoryBacking");
  add(memory, "source", {{"type", "memfd"}});
  add(memory, "access", {{"mode", "shared"}});
  for (std::size_t place = 0; place < node.folders.size(); ++place) {
    auto folder = add(domain.child("devices"), "filesystem", {{"type", "mount"}, {"accessmode", "passthrough"}});
    add(folder, "driver", {{"type", "virtiofs"}});
    add(folder, "binary", {{"path", folder_server()}});
    add(folder, "alias", {{"name", folder_alias(place, node.folders[place])}});
    add(folder, "source", {{"dir", node.folders[place].source}});
    add(folder, "target", {{"dir", SharedFolder::tag(place)}});
  }
}

void add_interfaces(pugi::xml_node devices, const Cluster& cluster, const Node& node) {
  for (const auto& interface : node.interfaces) {
    const auto& network = cluster.network(interface.network);
    add_interface(devices, network.libvirt_name, interface.mac, network.mtu,
                  network.allow ? filter_name(cluster, network) : "", std::ranges::count(node.vm.boot, "network") > 0,
                  interface.model);
  }
}

void add_display(pugi::xml_node devices, const VmSettings& vm, const Platform& platform) {
  if (vm.graphics.empty()) {
    // Without a video card, the GRUB of Debian's cloud images resets the machine in a loop.
    if (platform.arch == "amd64") add(add(devices, "video"), "model", {{"type", "vga"}});
    return;
  }
  auto graphics = add(devices, "graphics", {{"type", vm.graphics}});
  if (vm.graphics_listen) {
    graphics.append_attribute("autoport") = "yes";
    add(graphics, "listen", {{"type", "address"}, {"address", vm.graphics_listen->str()}});
  } else {
    add(graphics, "listen", {{"type", "none"}});
  }
  add(add(devices, "video"), "model", {{"type", "virtio"}});
}

std::string machine_xml(const Cluster& cluster, const Node& node, const NodeVolumes& volumes, const Platform& platform,
                        const Path& pool_folder, const std::optional<Mark>& mark,
                        const std::optional<DirectBoot>& boot = {}) {
  pugi::xml_document document;
  auto domain = add(document, "domain", {{"type", platform.kvm ? "kvm" : "qemu"}});
  add_text(domain, "name", node.domain);
  if (mark) write_mark(domain, *mark);
  // Each restore gets a new one, on which the guest reseeds its random generator.
  if (platform.arch == "amd64") add(domain, "genid");
  add_text(domain, "memory", std::to_string(node.memory / MiB), {{"unit", "MiB"}});
  add_text(domain, "vcpu", std::to_string(node.cpus));
  add_os(domain, node.vm, platform, boot);
  add_cpu(domain, node.vm, platform);
  add(domain, "clock", {{"offset", "utc"}});

  // A panic is reported, and the node then boots again, as the kubelet would have it.
  add_text(domain, "on_crash", "restart");
  auto devices = add(domain, "devices");
  add_disks(devices, node, volumes, pool_folder, cluster.disposable);
  add_folders(domain, node);
  add_interfaces(devices, cluster, node);
  // In a pool, the log can be read through libvirt: from afar, and without being root.
  add(add(devices, "serial", {{"type", "pty"}}), "log",
      {{"file", (platform.selinux ? selinux_log_folder() : pool_folder) / volumes.console}, {"append", "on"}});
  if (mark && cluster.has_agent(node))
    add(add(devices, "channel", {{"type", "unix"}}), "target", {{"type", "virtio"}, {"name", agent_channel}});
  add_display(devices, node.vm, platform);
  add(devices, "controller", {{"type", "usb"}, {"model", "none"}});
  add_text(add(devices, "rng", {{"model", "virtio"}}), "backend", "/dev/urandom", {{"model", "random"}});
  if (platform.arch == "amd64") add(devices, "panic", {{"model", "isa"}});
  add(devices, "memballoon", {{"model", "none"}});
  add_special_hardware(domain, node, platform);
  if (mark) add_pci_ports(domain, node);
  merge_xml_patch(domain, node.vm.xml_patch);
  return to_text(document);
}

}  // namespace

std::string emulated_cpu(const Platform& platform) {
  // Westmere has x86-64-v2, and boots much faster than `maximum`.
  return platform.arch == "arm64" ? "cortex-a72" : "Westmere";
}

std::string domain_xml(const Cluster& cluster, const Node& node, const Platform& platform, const Path& pool_folder,
                       const Mark& mark, std::optional<DirectBoot> boot) {
  if (!boot) boot = {pool_folder / "KERNEL", pool_folder / "INITRAMFS", join(node.kernel.args, " ")};
  return machine_xml(cluster, node, NodeVolumes(cluster, node), platform, pool_folder, mark,
                     node.kernel.boots_directly() ? boot : std::nullopt);
}

std::string baker_xml(const Node& node, const NodeVolumes& volumes, const Platform& platform, const Path& pool_folder) {
  Node baker;
  baker.domain = volumes.root;
  baker.shared_disks.resize(volumes.shared.size(), {.chosen_serial = "output"});
  // A second CPU saves a third of the time.
  baker.cpus = std::max(node.cpus, 2);
  baker.memory = node.memory;
  baker.vm = {node.vm.machine, node.vm.cpu_mode, node.vm.uefi};
  // Other clusters will rely on this disk, however disposable this one is.
  return machine_xml({}, baker, volumes, platform, pool_folder, std::nullopt);
}

}  // namespace k8slab
