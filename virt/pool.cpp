#include "virt/pool.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "core/tasks.h"
#include "virt/internal.h"

namespace k8slab {
namespace {

using PoolHandle = Handle<virStoragePool, virStoragePoolFree>;
using VolumeHandle = Handle<virStorageVol, virStorageVolFree>;

/// Just under the size of one message of libvirt's protocol.
constexpr Bytes chunk_size = 252 * KiB;

/// A transfer that is aborted unless it is finished.
class Stream {
 public:
  explicit Stream(const Connection& connection) : stream_(check(virStreamNew(connection.get(), 0), "open a stream")) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() {
    if (!finished_) virStreamAbort(get());
  }

  virStreamPtr get() const { return stream_.get(); }
  void finish(const std::string& action) {
    finished_ = true;
    check(virStreamFinish(get()), action);
  }

 private:
  Handle<virStream, virStreamFree> stream_;
  bool finished_ = false;
};

/// A volume has no metadata and cannot be renamed, so a second one marks it for as long as its upload is unfinished.
std::string unfinished_mark(const std::string& volume) {
  return volume + ".unfinished";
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

VolumeHandle find_volume(virStoragePoolPtr pool, const std::string& name) {
  return VolumeHandle(check_lookup(virStorageVolLookupByName(pool, name.c_str()), VIR_ERR_NO_STORAGE_VOL,
                                   "look up the volume " + name));
}

pugi::xml_document read_xml(virStoragePoolPtr pool) {
  return take_xml(virStoragePoolGetXMLDesc(pool, 0), "read a pool");
}

Path folder_of(virStoragePoolPtr pool) {
  const std::string path = read_xml(pool).select_node("/pool/target/path").node().text().get();
  return path.substr(0, path.find_last_not_of('/') + 1);
}

virStoragePoolPtr find_pool(const Connection& connection, const std::string& name) {
  if (auto* pool = check_lookup(virStoragePoolLookupByName(connection.get(), name.c_str()), VIR_ERR_NO_STORAGE_POOL,
                                "look up the pool " + name)) {
    return pool;
  }
  virStoragePoolPtr* array = nullptr;
  const int count = virConnectListAllStoragePools(connection.get(), &array, 0);
  check(count, "list pools");
  for (auto& pool : take_all<PoolHandle>(array, count)) {
    if (folder_of(pool.get()) == default_pool_folder(name)) return pool.release();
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

void send_sparse(const Path& path, const Stream& stream, const std::string& action, const TransferProgress& progress) {
  const File file(path, O_RDONLY);
  const auto size = static_cast<off_t>(std::filesystem::file_size(path));
  std::string buffer(chunk_size, '\0');
  for (off_t offset = 0; offset < size;) {
    const off_t found = lseek(file.descriptor(), offset, SEEK_DATA);
    const off_t data = found < 0 ? size : found;
    if (data > offset) check(virStreamSendHole(stream.get(), data - offset, 0), action);
    const off_t hole = data < size ? lseek(file.descriptor(), data, SEEK_HOLE) : size;
    for (offset = data; offset < hole;) {
      check_cancelled();
      const ssize_t count =
          pread(file.descriptor(), buffer.data(), std::min<Bytes>(buffer.size(), hole - offset), offset);
      if (count <= 0) throw Error("cannot read " + path.string());
      const int sent = virStreamSend(stream.get(), buffer.data(), count);
      check(sent, action);
      progress(offset += sent, size);
    }
  }
}

}  // namespace

Path default_pool_folder(const std::string& name) {
  const Path images = "/var/lib/libvirt/images";
  return name == "default" ? images : images / name;
}

Pool::Pool(const Connection& connection, std::string name)
    : connection_(connection),
      name_(std::move(name)),
      folder_(default_pool_folder(name_)),
      handle_(find_pool(connection, name_), virStoragePoolFree) {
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
  return handle_ && virStoragePoolIsActive(handle_.get()) == 1;
}

void Pool::activate() {
  // Another k8slab may be doing the same, or have done so meanwhile.
  const FileLock lock(state_folder() / "locks" / "pools");
  if (!handle_) handle_.reset(find_pool(connection_, name_));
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
  check(virStoragePoolCreate(handle_.get(), is_folder ? VIR_STORAGE_POOL_CREATE_WITH_BUILD : 0),
        "start the pool " + name_);
}

void Pool::refresh() const {
  if (is_active()) when_idle("refresh the pool " + name_, [&] { return virStoragePoolRefresh(handle_.get(), 0); });
}

Bytes Pool::available() const {
  virStoragePoolInfo info{};
  check(virStoragePoolGetInfo(handle_.get(), &info), "read the pool " + name_);
  return info.available;
}

bool Pool::has(const std::string& volume) const {
  return is_active() && find_volume(handle_.get(), volume);
}

bool Pool::has_whole(const std::string& volume) const {
  return has(volume) && !has(unfinished_mark(volume));
}

void Pool::create(const std::string& volume, const std::string& xml) const {
  when_idle("create the volume " + volume, [&] {
    // Freeing a handle clears the last error, but a failed call has none to free.
    return VolumeHandle(virStorageVolCreateXML(handle_.get(), xml.c_str(), 0)) ? 0 : -1;
  });
}

void Pool::create_disk(const std::string& volume, Bytes size, const std::optional<Backing>& backing) const {
  pugi::xml_document document;
  auto root = add_volume(document, volume, size, "qcow2");
  add_text(root.child("target"), "compat", "1.1");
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
  if (!has(volume)) create(volume, to_text(document));
}

void Pool::upload(const std::string& volume, const Path& file, const TransferProgress& progress) const {
  const std::string action = "upload the volume " + volume;
  remove(volume);
  create_empty(unfinished_mark(volume));
  create_empty(volume);
  {
    Stream stream(connection_);
    const auto target = find_volume(handle_.get(), volume);
    check(virStorageVolUpload(target.get(), stream.get(), 0, 0, VIR_STORAGE_VOL_UPLOAD_SPARSE_STREAM), action);
    send_sparse(file, stream, action, progress);
    stream.finish(action);
  }
  remove(unfinished_mark(volume));
}

void Pool::grow(const std::string& volume, Bytes size) const {
  const auto disk = find_volume(handle_.get(), volume);
  virStorageVolInfo info{};
  check(virStorageVolGetInfo(disk.get(), &info), "read the volume " + volume);
  if (info.capacity < size) check(virStorageVolResize(disk.get(), size, 0), "grow the volume " + volume);
}

std::string Pool::read(const std::string& volume) const {
  const std::string action = "read the volume " + volume;
  const auto source = find_volume(handle_.get(), volume);
  if (!source) return {};
  Stream stream(connection_);
  check(virStorageVolDownload(source.get(), stream.get(), 0, 0, 0), action);
  std::string content;
  std::string buffer(chunk_size, '\0');
  while (const int count = virStreamRecv(stream.get(), buffer.data(), buffer.size())) {
    check(count, action);
    content.append(buffer, 0, count);
  }
  stream.finish(action);
  return content;
}

void Pool::remove(const std::string& volume) const {
  Strings names{volume, unfinished_mark(volume)};
  // virtlogd rotates a log that has grown.
  if (volume.ends_with(".log")) names.insert(names.end(), {volume + ".0", volume + ".1", volume + ".2"});
  for (const auto& name : names) {
    const auto target = find_volume(handle_.get(), name);
    if (target) when_idle("delete the volume " + name, [&] { return virStorageVolDelete(target.get(), 0); });
  }
}

}  // namespace k8slab
