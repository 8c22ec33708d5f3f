#include <fmt/format.h>

#include <algorithm>

#include "cluster/group.h"
#include "core/error.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

std::string read_guest_path(const Field& field) {
  const auto parse = [](const std::string& text) {
    return text.size() > 1 && text.starts_with('/') && !contains(text, "\n") ? std::optional(text) : std::nullopt;
  };
  return field.parsed(parse, "an absolute path on the node").value_or("");
}

std::string read_serial(const Field& field) {
  const auto parse = [](const std::string& text) {
    return has_only(text, "-_") && !text.empty() && text.size() <= 20 ? std::optional(text) : std::nullopt;
  };
  std::string serial = field.parsed(parse, "at most 20 letters, digits, - and _").value_or("");
  if (serial == "root" || serial == "seed" || serial == "payload" ||
      (serial.starts_with("data") && parse_unsigned(serial.substr(4))))
    field.fail("root, seed, payload, and data with a number are k8slab's own; choose another");
  return serial;
}

ExtraDisk read_disk(const Field& field, const DistroTraits& distro) {
  if (!field.is_map()) return {field.size(GiB)};
  field.allow_keys({"name", "size", "mount", "bus", "serial", "filesystem", "sectorSize", "shared"});
  ExtraDisk disk{field.required("size").size(GiB), read_guest_path(field["mount"]), field["name"].label("")};
  if (disk.mount.find_first_of(" \t") != std::string::npos) field["mount"].fail("a mount point cannot hold spaces");
  if (!disk.mount.empty() && !disk.mount.starts_with(distro.writable_folder + "/"))
    field["mount"].fail(
        fmt::format("{0} mounts disks under {1} only, as in {1}/mnt/data", distro.title, distro.writable_folder));
  if (const auto bus = field["bus"].choice({"virtio", "scsi", "nvme"}, "virtio"); bus != "virtio") disk.bus = bus;
  disk.chosen_serial = read_serial(field["serial"]);
  if (!distro.has_ssh)
    field.refuse_keys({"filesystem"}, distro.title + " formats a mounted disk as XFS; leave this key out");
  const auto file_system = field["filesystem"].choice({"ext2", "ext3", "ext4", "xfs", "btrfs"}, "");
  if (file_system != disk.file_system()) disk.chosen_file_system = file_system;
  if (field["sectorSize"].choice({"512", "4096"}, "512") != "512") disk.sector_size = "4096";
  return disk;
}

void check_shared_disk(const Field& field, ExtraDisk& disk) {
  field.required("name");
  field.refuse_keys({"mount", "filesystem"}, "these file systems break when several nodes mount them");
  if (disk.bus == "nvme") field["bus"].fail("a shared disk is on virtio or scsi");
  if (disk.chosen_serial.empty()) disk.chosen_serial = read_serial(field["name"]);
}

/// Links are followed, as the node has nothing for them to lead to.
void read_folder(const Field& source, const CopiedFile& pattern, std::vector<CopiedFile>& files) {
  std::map<std::string, CopiedFile> found;
  Bytes total = 0;
  std::size_t entries = 0;
  for (const auto& entry :
       fs::recursive_directory_iterator(source.path(), fs::directory_options::follow_directory_symlink)) {
    if (++entries > 2000 || (entry.is_regular_file() && (total += entry.file_size()) > 16 * MiB))
      return source.fail("more than the limit of 2,000 files and 16 MiB; use `mounts` or `k8slab cp` for this folder");
    if (entry.is_directory()) continue;
    if (!entry.is_regular_file()) return source.fail(entry.path().string() + " is neither a file nor a folder");
    const bool is_program = (entry.status().permissions() & fs::perms::owner_exec) != fs::perms::none;
    const std::string path = (pattern.path / entry.path().lexically_relative(source.path())).lexically_normal();
    found[path] = {path, read_file(entry.path()),
                   !pattern.mode.empty() ? pattern.mode
                   : is_program          ? "0755"
                                         : "0644",
                   pattern.owner};
  }
  if (found.empty()) source.fail(source.path().string() + " has no files");
  for (auto& [path, file] : found) files.push_back(std::move(file));
}

}  // namespace

void read_disks(const Field& field, const DistroTraits& distro, Node& node) {
  Disks all;
  for (const auto& item : field.items()) {
    ExtraDisk disk = read_disk(item, distro);
    const bool is_shared = item["shared"].boolean(false);
    if (is_shared) check_shared_disk(item, disk);
    const auto expect_unique = [&](std::string ExtraDisk::* member, const char* key, const std::string& problem) {
      if (!(disk.*member).empty() && std::ranges::count(all, disk.*member, member) > 0)
        item[key].fail(problem + disk.*member);
    };
    expect_unique(&ExtraDisk::mount, "mount", "another disk is mounted at ");
    expect_unique(&ExtraDisk::name, "name", "another disk is named ");
    expect_unique(&ExtraDisk::chosen_serial, "serial", "another disk has the serial ");
    Disks& list = is_shared ? node.shared_disks : node.disks;
    disk.slot = static_cast<int>(list.size());
    list.push_back(all.emplace_back(disk));
    if (all.size() > 16) return field.fail("more than the limit of 16 extra disks");
  }
}

std::vector<CopiedFile> read_copied_files(const Field& list) {
  const auto parse_mode = [](const std::string& text) {
    const auto bits = parse_unsigned(replace_all(text, "0o", ""), 8);
    return bits && *bits <= 07777 ? std::optional(fmt::format("{:04o}", *bits)) : std::nullopt;
  };
  std::vector<CopiedFile> files;
  for (const auto& field : list.items()) {
    field.allow_keys({"source", "path", "mode", "owner"});
    const Field source = field.required("source");
    const CopiedFile file{read_guest_path(field.required("path")), "",
                          field["mode"].parsed(parse_mode, "an octal mode such as \"0644\"").value_or(""),
                          field["owner"].text()};
    if (std::error_code unreadable; source.text().empty() || !fs::is_directory(source.path(), unreadable)) {
      files.push_back({file.path, source.file_content(), file.mode.empty() ? "0644" : file.mode, file.owner});
      continue;
    }
    try {
      read_folder(source, file, files);
    } catch (const std::exception& error) {
      source.fail(error.what());
    }
  }
  return files;
}

std::vector<SharedFolder> read_shared_folders(const Field& list, const Disks& disks) {
  std::vector<SharedFolder> folders;
  for (const auto& field : list.items()) {
    field.allow_keys({"source", "path", "readOnly"});
    const Field source = field.required("source");
    SharedFolder folder{source.path(), read_guest_path(field.required("path")), field["readOnly"].boolean(false)};
    if (!folder.source.has_filename()) folder.source = folder.source.parent_path();
    if (std::error_code unreadable; !fs::is_directory(folder.source, unreadable))
      source.fail("there is no folder " + folder.source.string());
    if (!folder.path.empty() && std::ranges::count(folders, folder.path, &SharedFolder::path) +
                                        std::ranges::count(disks, folder.path, &ExtraDisk::mount) >
                                    0)
      field["path"].fail("something else is mounted at " + folder.path);
    folders.push_back(folder);
  }
  if (folders.size() > 8) list.fail("more than the limit of 8 mounts");
  if (!folders.empty())
    list.warn("a cluster with mounts cannot have snapshots or clones; `files` and `k8slab cp` allow them");
  return folders;
}

}  // namespace k8slab
