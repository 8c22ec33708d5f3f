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
      : action(verb + " the volume " + name),
        connection_(connection.borrow()),
        stream_(check(virStreamNew(connection_.get(), 0), action)) {
    const Handle<virStoragePool, virStoragePoolFree> owner(
        check(virStoragePoolLookupByName(connection_.get(), pool.c_str()), action));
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
  Connection::Loan connection_;
  Handle<virStream, virStreamFree> stream_;
  Handle<virStorageVol, virStorageVolFree> volume_;
  bool finished_ = false;
};

}  // namespace

void upload_volume(const Connection& connection, const std::string& pool, const std::string& volume, Bytes size,
                   const std::function<void(const BlockSink&)>& produce) {
  Transfer transfer(connection, pool, volume, "upload");
  check(virStorageVolUpload(transfer.volume(), transfer.stream(), 0, 0, VIR_STORAGE_VOL_UPLOAD_SPARSE_STREAM),
        transfer.action);
  Bytes position = 0;
  const auto skip_to = [&](Bytes offset) {
    if (offset > position)
      check(virStreamSendHole(transfer.stream(), static_cast<long long>(offset - position), 0), transfer.action);
    position = offset;
  };
  produce([&](Bytes offset, std::string_view data) {
    for (skip_to(offset); !data.empty();) {
      const auto message = data.substr(0, message_size);
      const int sent = virStreamSend(transfer.stream(), message.data(), message.size());
      check(sent, transfer.action);
      data.remove_prefix(sent);
      position += sent;
    }
  });
  skip_to(size);
  transfer.finish();
}

void download_volume(const Connection& connection, const std::string& pool, const std::string& volume, Bytes offset,
                     Bytes length, const ChunkSink& sink) {
  // libvirt's client takes all that the server sends, however slowly it is read. So ask for a part at a time.
  constexpr Bytes largest_part = 16 * MiB;
  std::string buffer(message_size, '\0');
  for (Bytes done = 0; done < length; done += largest_part) {
    Transfer transfer(connection, pool, volume, "read");
    check(virStorageVolDownload(transfer.volume(), transfer.stream(), offset + done,
                                std::min(largest_part, length - done), 0),
          transfer.action);
    while (const int count = virStreamRecv(transfer.stream(), buffer.data(), buffer.size())) {
      check(count, transfer.action);
      check_cancelled();
      sink({buffer.data(), static_cast<std::size_t>(count)});
    }
    transfer.finish();
  }
}

}  // namespace k8slab
