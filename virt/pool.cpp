#include "virt/pool.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "core/bytes.h"
#include "core/digest.h"
#include "core/log.h"
#include "core/tasks.h"
#include "virt/domain_logs.h"
#include "virt/internal.h"
#include "virt/lock.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

using PoolHandle = Handle<virStoragePool, virStoragePoolFree>;
using VolumeHandle = Handle<virStorageVol, virStorageVolFree>;

bool is_log(const std::string& volume) {
  return volume.ends_with(".log");
}

/// A pool refuses some calls while any client is creating a volume in it.
void when_idle(const std::string& action, const std::function<int()>& call) {
  wait_until("the pool to be idle", std::chrono::minutes(2), [&]() -> Pending {
    if (call() >= 0) return {};
    Error error = libvirt_error(action);
    if (contains(error.message, "asynchronous jobs") || contains(error.message, "still in use") ||
        contains(error.message, "still being allocated")) {
      return error.message;
    }
    throw Error(error);
  });
}

/// A pool that is missing or stopped has none.
VolumeHandle find_volume(virStoragePoolPtr pool, const std::string& name) {
  if (pool == nullptr) return nullptr;
  virStorageVolPtr found = virStorageVolLookupByName(pool, name.c_str());
  if (found == nullptr && virGetLastErrorCode() == VIR_ERR_OPERATION_INVALID) return nullptr;
  return VolumeHandle(check_lookup(found, VIR_ERR_NO_STORAGE_VOL, "look up the volume " + name));
}

void expect_length(const std::string& volume, Bytes passed, Bytes length) {
  if (passed != length)
    throw Error(fmt::format("{} bytes of the volume {} were transferred, and not {}", passed, volume, length),
                "Run the command again.");
}

pugi::xml_document read_xml(virStoragePoolPtr pool) {
  return take_xml(virStoragePoolGetXMLDesc(pool, 0), "read a pool");
}

Path folder_of(virStoragePoolPtr pool) {
  const std::string path = read_xml(pool).select_node("/pool/target/path").node().text().get();
  return path.substr(0, path.find_last_not_of('/') + 1);
}

std::vector<PoolHandle> all_pools(const Connection& connection, unsigned flags) {
  virStoragePoolPtr* array = nullptr;
  const int count = virConnectListAllStoragePools(connection.get(), &array, flags);
  check(count, "list pools");
  auto pools = take_all<PoolHandle>(array, count);
  std::erase_if(pools, [](const PoolHandle& pool) { return virStoragePoolGetName(pool.get()) == domain_log_pool; });
  return pools;
}

virStoragePoolPtr find_pool(const Connection& connection, const std::string& name, const Path& folder) {
  if (auto* pool = check_lookup(virStoragePoolLookupByName(connection.get(), name.c_str()), VIR_ERR_NO_STORAGE_POOL,
                                "look up the pool " + name)) {
    return pool;
  }
  for (auto& pool : all_pools(connection, 0)) {
    if (folder_of(pool.get()) == folder) return pool.release();
  }
  return nullptr;
}

pugi::xml_node add_volume(pugi::xml_document& document, const std::string& name, Bytes size, const char* format) {
  auto volume = add(document, "volume");
  add_text(volume, "name", name);
  add_text(volume, "capacity", std::to_string(size));
  add_text(volume, "allocation", "0");
  add(add(volume, "target"), "format", {{"type", format}});
  return volume;
}

std::vector<VolumeHandle> all_volumes(virStoragePoolPtr pool) {
  virStorageVolPtr* array = nullptr;
  const int count = virStoragePoolListAllVolumes(pool, &array, 0);
  check(count, "list volumes");
  return take_all<VolumeHandle>(array, count);
}

}  // namespace

Path default_pool_folder(const std::string& name) {
  const Path images = "/var/lib/libvirt/images";
  return name == "default" ? images : images / name;
}

Path selinux_log_folder() {
  // A folder within it would be gone when a host that has rebooted starts its domains.
  return "/run/libvirt/common";
}

Strings list_pools(const Connection& connection) {
  Strings names;
  for (const auto& pool :
       all_pools(connection, VIR_CONNECT_LIST_STORAGE_POOLS_ACTIVE | VIR_CONNECT_LIST_STORAGE_POOLS_DIR |
                                 VIR_CONNECT_LIST_STORAGE_POOLS_FS | VIR_CONNECT_LIST_STORAGE_POOLS_NETFS)) {
    if (folder_of(pool.get()) != selinux_log_folder()) names.emplace_back(virStoragePoolGetName(pool.get()));
  }
  return names;
}

Pool::Pool(const Connection& connection, const std::string& name) : Pool(connection, name, default_pool_folder(name)) {
  if (connection.uses_selinux())
    log_pool_ = std::make_unique<Pool>(Pool(connection, "k8slab-logs", selinux_log_folder()));
}

Pool::Pool(const Connection& connection, std::string name, Path folder)
    : connection_(connection),
      name_(std::move(name)),
      folder_(std::move(folder)),
      handle_(find_pool(connection, name_, folder_), virStoragePoolFree) {
  if (!handle_) return;
  name_ = virStoragePoolGetName(handle_.get());
  folder_ = folder_of(handle_.get());
  const std::string type = read_xml(handle_.get()).document_element().attribute("type").value();
  if (type != "dir" && type != "fs" && type != "netfs") {
    throw Error(fmt::format("the pool {} is of type {}, which cannot hold qcow2 overlays", name_, type),
                "Name a directory pool in libvirt.pool; k8slab makes it if there is none.");
  }
}

bool Pool::is_active() const {
  return handle_ && check_true(virStoragePoolIsActive(handle_.get()), "read the pool " + name_);
}

const Pool* Pool::log_pool_for(const std::string& volume) const {
  return log_pool_ && is_log(volume) && log_pool_->is_active() ? log_pool_.get() : nullptr;
}

void Pool::activate() {
  if (log_pool_) log_pool_->activate();
  if (is_active()) return;
  // Another k8slab may be doing the same, or have done so meanwhile.
  const HypervisorLock lock({&connection_}, "the pools");
  if (!handle_) handle_.reset(find_pool(connection_, name_, folder_));
  if (!handle_) {
    pugi::xml_document document;
    auto pool = add(document, "pool", {{"type", "dir"}});
    add_text(pool, "name", name_);
    add_text(add(pool, "target"), "path", folder_);
    handle_.reset(
        check(virStoragePoolDefineXML(connection_.get(), to_text(document).c_str(), 0), "define the pool " + name_));
    check(virStoragePoolSetAutostart(handle_.get(), 1), "set autostart on the pool " + name_);
  }
  if (is_active()) return;
  const bool is_folder =
      std::string_view(read_xml(handle_.get()).document_element().attribute("type").value()) == "dir";
  // libvirt's own folder keeps the permissions that it has.
  check(virStoragePoolCreate(handle_.get(),
                             is_folder && folder_ != selinux_log_folder() ? VIR_STORAGE_POOL_CREATE_WITH_BUILD : 0),
        "start the pool " + name_);
}

void Pool::refresh() const {
  if (log_pool_) log_pool_->refresh();
  if (is_active()) when_idle("refresh the pool " + name_, [&] { return virStoragePoolRefresh(handle_.get(), 0); });
}

Bytes Pool::available() const {
  virStoragePoolInfo info{};
  check(virStoragePoolGetInfo(handle_.get(), &info), "read the pool " + name_);
  return info.available;
}

Strings Pool::names() const {
  Strings names;
  if (!is_active()) return names;
  for (const auto& volume : all_volumes(handle_.get())) names.emplace_back(virStorageVolGetName(volume.get()));
  std::ranges::sort(names);
  return names;
}

std::vector<Pool::Volume> Pool::volumes() const {
  std::vector<Volume> found;
  for (const auto& volume : all_volumes(handle_.get())) {
    char* text = virStorageVolGetXMLDesc(volume.get(), 0);
    // Somebody else may have removed it meanwhile.
    if (text == nullptr && !has(virStorageVolGetName(volume.get()))) continue;
    const auto document = take_xml(text, "read a volume of " + name_);
    const auto root = document.document_element();
    found.push_back({root.child_value("name"), root.child("allocation").text().as_ullong(),
                     root.child("backingStore").child_value("path")});
  }
  std::ranges::sort(found, {}, &Volume::name);
  return found;
}

Strings Pool::unfinished() const {
  Strings found;
  for (const auto& name : names()) {
    if (name.ends_with(unfinished_suffix)) found.push_back(name.substr(0, name.size() - unfinished_suffix.size()));
  }
  return found;
}

bool Pool::has(const std::string& volume) const {
  if (const Pool* logs = log_pool_for(volume); logs != nullptr && logs->has(volume)) return true;
  return find_volume(handle_.get(), volume) != nullptr;
}

bool Pool::has_whole(const std::string& volume) const {
  return has(volume) && !has(unfinished_mark(volume));
}

Bytes Pool::length(const std::string& volume) const {
  if (const Pool* logs = log_pool_for(volume); logs != nullptr && logs->has(volume)) return logs->length(volume);
  const auto found = find_volume(handle_.get(), volume);
  virStorageVolInfo info{};
  if (found)
    check(virStorageVolGetInfoFlags(found.get(), &info, VIR_STORAGE_VOL_GET_PHYSICAL), "read the volume " + volume);
  return info.allocation;
}

Path Pool::backing_of(const std::string& volume) const {
  const auto found = find_volume(handle_.get(), volume);
  if (!found) return {};
  const auto document = take_xml(virStorageVolGetXMLDesc(found.get(), 0), "read the volume " + volume);
  return document.document_element().child("backingStore").child_value("path");
}

std::string Pool::digest(const std::string& volume) const {
  Hasher hasher;
  download(volume, [&](std::string_view chunk) { hasher.update(chunk); });
  return hasher.hex();
}

void Pool::download(const std::string& volume, const ChunkSink& sink) const {
  download(volume, 0, length(volume), sink);
}

void Pool::download(const std::string& volume, Bytes offset, Bytes size, const ChunkSink& sink) const {
  Bytes done = 0;
  download_volume(connection_, name_, volume, offset, size, [&](std::string_view chunk) {
    done += chunk.size();
    sink(chunk);
  });
  expect_length(volume, done, size);
}

void Pool::create(const std::string& volume, const std::string& xml) const {
  when_idle("create the volume " + volume, [&] {
    // Freeing a handle clears the last error, but a failed call has none to free.
    return VolumeHandle(virStorageVolCreateXML(handle_.get(), xml.c_str(), 0)) ? 0 : -1;
  });
}

void Pool::create_disk(const std::string& volume, Bytes size, const std::optional<Backing>& backing) const {
  pugi::xml_document document;
  auto root = add_volume(document, volume, size, format_of(volume).c_str());
  if (is_qcow2(volume)) add_text(root.child("target"), "compat", "1.1");
  if (backing) {
    auto store = add(root, "backingStore");
    add_text(store, "path", folder_ / backing->volume);
    add(store, "format", {{"type", backing->format}});
  }
  create(volume, to_text(document));
}

void Pool::create_empty(const std::string& volume) const {
  pugi::xml_document document;
  add_volume(document, volume, 0, "raw");
  const Pool* logs = log_pool_for(volume);
  if (!has(volume)) (logs != nullptr ? logs : this)->create(volume, to_text(document));
}

void Pool::replace(const std::string& volume, const std::function<void()>& make) const {
  remove(volume);
  create_empty(unfinished_mark(volume));
  try {
    make();
  } catch (const Error&) {
    // The part may be what has filled the pool.
    try {
      remove(volume);
    } catch (const Error& second) {
      log_debug(second.message);
    }
    throw;
  }
  remove(unfinished_mark(volume));
}

void Pool::fill(const std::string& volume, Bytes size, const std::function<void(const BlockSink&)>& produce) const {
  replace(volume, [&] {
    create_empty(volume);
    upload_volume(connection_, name_, volume, size, produce);
  });
}

void Pool::upload(const std::string& volume, const Path& file, const TransferProgress& progress) const {
  const Bytes total = std::filesystem::file_size(file);
  fill(volume, total, [&](const BlockSink& sink) {
    File(file, O_RDONLY).read_data([&](Bytes offset, std::string_view block) {
      sink(offset, block);
      progress(offset + block.size(), total);
    });
  });
}

void Pool::write(const std::string& volume, std::string_view content) const {
  fill(volume, content.size(), [&](const BlockSink& sink) { sink(0, content); });
}

void Pool::write(const std::string& volume, Bytes size, const std::function<void(const ChunkSink&)>& produce) const {
  Bytes done = 0;
  fill(volume, size, [&](const BlockSink& sink) {
    produce([&](std::string_view chunk) {
      if (!is_all_zeros(chunk)) sink(done, chunk);
      done += chunk.size();
    });
    expect_length(volume, done, size);
  });
}

void Pool::overwrite_start(const std::string& volume, std::string_view content) const {
  upload_volume(connection_, name_, volume, content.size(), [&](const BlockSink& sink) { sink(0, content); });
  // Here the length tells nothing.
  if (read(volume, 0, content.size()) != content)
    throw Error("libvirt could not write the start of the volume " + volume, full_pool_advice);
}

void Pool::copy(const std::string& source, const std::string& volume, const TransferProgress& progress,
                const std::function<void(const std::string&)>& accept) const {
  // libvirt's own copy would flatten an overlay.
  const Bytes total = length(source);
  Hasher hasher;
  Bytes done = 0;
  write(volume, total, [&](const ChunkSink& sink) {
    download(source, [&](std::string_view chunk) {
      hasher.update(chunk);
      sink(chunk);
      progress(done += chunk.size(), total);
    });
    accept(hasher.hex());
  });
}

Bytes Pool::capacity(const std::string& volume) const {
  virStorageVolInfo info{};
  check(virStorageVolGetInfo(find_volume(handle_.get(), volume).get(), &info), "read the volume " + volume);
  return info.capacity;
}

void Pool::grow(const std::string& volume, Bytes size) const {
  if (capacity(volume) < size)
    check(virStorageVolResize(find_volume(handle_.get(), volume).get(), size, 0), "grow the volume " + volume);
}

std::string Pool::read(const std::string& volume, Bytes offset, Bytes most) const {
  // A domain that was defined before the host had a pool of logs still writes to this one.
  if (const Pool* logs = log_pool_for(volume); logs != nullptr && logs->has(volume))
    return logs->read(volume, offset, most);
  std::string content;
  if (const Bytes end = length(volume); end > offset)
    download_volume(connection_, name_, volume, offset, std::min(most, end - offset),
                    [&](std::string_view chunk) { content += chunk; });
  return content;
}

void Pool::remove(const std::string& volume) const {
  if (const Pool* logs = log_pool_for(volume)) logs->remove(volume);
  Strings names{volume, unfinished_mark(volume)};
  // virtlogd rotates a log that has grown.
  if (is_log(volume)) names.insert(names.end(), {volume + ".0", volume + ".1", volume + ".2"});
  for (const auto& name : names) {
    const auto target = find_volume(handle_.get(), name);
    if (target) when_idle("delete the volume " + name, [&] { return virStorageVolDelete(target.get(), 0); });
  }
}

}  // namespace k8slab
