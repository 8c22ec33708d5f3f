#include "virt/volume_streams.h"

#include "core/tasks.h"
#include "virt/internal.h"

namespace k8slab {
namespace {

/// Just under the size of one message of libvirt's protocol.
constexpr Bytes message_size = 252 * KiB;

/// A transfer to or from a volume, which is aborted unless it is finished.
class Transfer {
 public:
  Transfer(const Connection& connection, const std::string& pool, const std::string& name, const std::string& verb)
      : action(verb + " the volume " + name), stream_(check(virStreamNew(connection.get(), 0), action)) {
    const Handle<virStoragePool, virStoragePoolFree> owner(
        check(virStoragePoolLookupByName(connection.get(), pool.c_str()), action));
    volume_.reset(check(virStorageVolLookupByName(owner.get(), name.c_str()), action));
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    if (!finished_) virStreamAbort(stream());
  }

  virStreamPtr stream() const { return stream_.get(); }
  virStorageVolPtr volume() const { return volume_.get(); }
  void finish() {
    finished_ = true;
    check(virStreamFinish(stream()), action);
  }

  const std::string action;

 private:
  Handle<virStream, virStreamFree> stream_;
  Handle<virStorageVol, virStorageVolFree> volume_;
  bool finished_ = false;
};

}  // namespace

void upload_volume(const Connection& connection, const std::string& pool, const std::string& volume,
                   const std::function<void(const ChunkSink&)>& produce) {
  static const std::string zeros(128 * KiB, '\0');
  Transfer transfer(connection, pool, volume, "upload");
  check(virStorageVolUpload(transfer.volume(), transfer.stream(), 0, 0, VIR_STORAGE_VOL_UPLOAD_SPARSE_STREAM),
        transfer.action);
  long long hole = 0;
  const auto send_hole = [&] {
    if (hole > 0) check(virStreamSendHole(transfer.stream(), std::exchange(hole, 0), 0), transfer.action);
  };
  produce([&](std::string_view data) {
    while (!data.empty()) {
      const auto block = data.substr(0, zeros.size());
      if (zeros.starts_with(block)) {
        hole += static_cast<long long>(block.size());
        data.remove_prefix(block.size());
        continue;
      }
      send_hole();
      const int sent = virStreamSend(transfer.stream(), block.data(), block.size());
      check(sent, transfer.action);
      data.remove_prefix(sent);
    }
  });
  send_hole();
  transfer.finish();
}

void download_volume(const Connection& connection, const std::string& pool, const std::string& volume,
                     const ChunkSink& sink) {
  Transfer transfer(connection, pool, volume, "read");
  check(virStorageVolDownload(transfer.volume(), transfer.stream(), 0, 0, 0), transfer.action);
  std::string buffer(message_size, '\0');
  while (const int count = virStreamRecv(transfer.stream(), buffer.data(), buffer.size())) {
    check(count, transfer.action);
    check_cancelled();
    sink({buffer.data(), static_cast<std::size_t>(count)});
  }
  transfer.finish();
}

}  // namespace k8slab
