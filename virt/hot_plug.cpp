#include "virt/hot_plug.h"

#include <fmt/format.h>
#include <libvirt/libvirt-qemu.h>

#include <cerrno>

#include "core/tasks.h"
#include "virt/internal.h"
#include "virt/live_devices.h"

namespace k8slab {
namespace {

constexpr std::string_view breaker_prefix = "errors-";

std::string volume_of(pugi::xml_node disk) {
  return Path(disk.child("source").attribute("file").value()).filename();
}

/// What tells it from the domain's other devices, wherever it is plugged in.
std::string identity_of(pugi::xml_node device) {
  return fmt::format("{} {} {} {}", device.name(), volume_of(device), device.child("mac").attribute("address").value(),
                     device.attribute("index").value());
}

pugi::xml_node disk_in(const pugi::xml_document& domain, const std::string& volume) {
  return domain.document_element().child("devices").find_child(
      [&](pugi::xml_node it) { return volume_of(it) == volume; });
}

/// The seed and the payload come after the extra disks, so a new one finds the name in its definition taken.
void give_free_target(pugi::xml_attribute target, std::set<std::string>& taken) {
  std::string name = target.value();
  for (char letter = 'a'; !taken.insert(name).second; ++letter) name.back() = letter;
  target = name.c_str();
}

/// libvirt has no call for I/O errors. It notes that the domain's monitor was used, and otherwise does not mind.
Json ask_qemu(const DomainHandle& domain, const std::string& command, const Json& arguments) {
  char* text = nullptr;
  check(virDomainQemuMonitorCommand(domain.get(), Json{{"execute", command}, {"arguments", arguments}}.dump().c_str(),
                                    &text, 0),
        "reach QEMU's monitor");
  const Handle<char, std::free> owner(text);
  return Json::parse(text);
}

Json tell_qemu(const DomainHandle& domain, const std::string& command, const Json& arguments) {
  const Json answer = ask_qemu(domain, command, arguments);
  if (answer.contains("error")) throw Error("QEMU refused " + command + ": " + text_at(answer, "/error/desc"));
  return answer.at("return");
}

/// The property that names what the disk's device reads from.
Json drive_of(pugi::xml_node disk) {
  const bool is_virtio = disk.child("target").attribute("bus").value() == std::string_view("virtio");
  return {{"path", fmt::format("/machine/peripheral/{}{}", disk.child("alias").attribute("name").value(),
                               is_virtio ? "/virtio-backend" : "")},
          {"property", "drive"}};
}

void set_drive(const DomainHandle& domain, pugi::xml_node disk, const std::string& node) {
  Json property = drive_of(disk);
  property["value"] = node;
  tell_qemu(domain, "qom-set", property);
}

/// Returns QEMU's name for the image.
std::string mend(const DomainHandle& domain, pugi::xml_node disk) {
  std::string image = tell_qemu(domain, "qom-get", drive_of(disk));
  if (image.starts_with(breaker_prefix)) set_drive(domain, disk, image.erase(0, breaker_prefix.size()));
  // There need be none.
  ask_qemu(domain, "blockdev-del", {{"node-name", std::string(breaker_prefix) + image}});
  return image;
}

}  // namespace

void plug_missing_devices(const Connection& connection, const std::string& name, const std::string& definition) {
  std::set<std::string> present;
  std::set<std::string> targets;
  const auto running = read_xml(existing_domain(connection, name));
  const auto wanted = parse_xml(definition);
  // A controller goes before its disks.
  for (const char* kind :
       {"/domain/devices/controller[@type='scsi']", "/domain/devices/disk", "/domain/devices/interface"}) {
    for (const auto& found : running.select_nodes(kind)) {
      present.insert(identity_of(found.node()));
      targets.insert(found.node().child("target").attribute("dev").value());
    }
    for (const auto& found : wanted.select_nodes(kind)) {
      auto device = found.node();
      if (present.contains(identity_of(device)) || !device.child("readonly").empty()) continue;
      device.remove_child("address");
      if (const auto target = device.child("target").attribute("dev"); !target.empty())
        give_free_target(target, targets);
      attach_device(connection, name, to_text(device));
    }
  }
}

void grow_live_disk(const Connection& connection, const std::string& name, const Path& file, Bytes size) {
  const auto domain = existing_domain(connection, name);
  virDomainBlockInfo info{};
  check(virDomainGetBlockInfo(domain.get(), file.c_str(), &info, 0), "read a disk of " + name);
  if (info.capacity < size)
    check(virDomainBlockResize(domain.get(), file.c_str(), size, VIR_DOMAIN_BLOCK_RESIZE_BYTES),
          "grow a disk of " + name);
}

void pull_disk(const Connection& connection, const std::string& name, const std::string& volume, Duration patience) {
  const auto domain = existing_domain(connection, name);
  const auto running = read_xml(domain);
  const auto disk = disk_in(running, volume);
  if (disk.empty()) return;
  mend(domain, disk);
  check(virDomainDetachDeviceAlias(domain.get(), disk.child("alias").attribute("name").value(), VIR_DOMAIN_AFFECT_LIVE),
        "pull " + volume + " out");
  wait_until(volume + " to be gone", patience, [&]() -> Pending {
    if (disk_in(read_xml(domain), volume).empty()) return {};
    return "the guest has not let go of it; a disk with `bus: scsi` goes without asking";
  });
}

void break_disk(const Connection& connection, const std::string& name, const std::string& volume) {
  const auto domain = existing_domain(connection, name);
  const auto running = read_xml(domain);
  const auto disk = disk_in(running, volume);
  if (disk.empty()) throw Error(volume + " is not plugged in", "`k8slab fault heal` puts it back.");
  const std::string image = mend(domain, disk);
  const std::string breaker = std::string(breaker_prefix) + image;
  // A rule for no event is in force from the start.
  const Json rule{{"event", "none"}, {"errno", EIO}};
  tell_qemu(domain, "blockdev-add",
            {{"driver", "blkdebug"}, {"node-name", breaker}, {"image", image}, {"inject-error", Json::array({rule})}});
  set_drive(domain, disk, breaker);
}

void mend_disks(const Connection& connection, const std::string& name) {
  const auto domain = existing_domain(connection, name);
  const auto running = read_xml(domain);
  for (const auto& disk : running.select_nodes("/domain/devices/disk[not(readonly)][target/@bus!='nvme']"))
    mend(domain, disk.node());
}

}  // namespace k8slab
