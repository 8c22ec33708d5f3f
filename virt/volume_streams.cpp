#include "virt/volume_streams.h"

#include <fmt/format.h>

#include "core/tasks.h"
#include "virt/internal.h"

namespace k8slab {
namespace {

/// For a larger message, libvirtd's malloc asks the kernel for new pages each time.
constexpr Bytes message_size = 120 * KiB;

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
  /// Small pieces are gathered into whole messages.
  void send(std::string_view data) {
    while (!data.empty()) {
      const std::string_view piece = data.substr(0, message_size - unsent_.size());
      data.remove_prefix(piece.size());
      if (unsent_.append(piece).size() == message_size) flush();
    }
  }
  void flush() {
    for (std::string_view left = unsent_; !left.empty();) {
      const int sent = virStreamSend(stream(), left.data(), left.size());
      check(sent, action);
      left.remove_prefix(sent);
    }
    unsent_.clear();
  }
  void finish() {
    finished_ = true;
    check(virStreamFinish(stream()), action);
  }
  /// libvirt reports success even if its last writes failed. It writes nothing after a failure, so the length tells.
  void finish_upload(Bytes end) {
    flush();
    finish();
    virStorageVolInfo info{};
    check(virStorageVolGetInfoFlags(volume(), &info, VIR_STORAGE_VOL_GET_PHYSICAL), action);
    if (info.allocation < end)
      throw Error(fmt::format("libvirt could not {}: it wrote {} of {} bytes", action, info.allocation, end),
                  full_pool_advice);
  }

  const std::string action;

 private:
  Connection::Loan connection_;
  Handle<virStream, virStreamFree> stream_;
  Handle<virStorageVol, virStorageVolFree> volume_;
  std::string unsent_;
  bool finished_ = false;
};

}  // namespace

void upload_volume(const Connection& connection, const std::string& pool, const std::string& volume, Bytes size,
                   const std::function<void(const BlockSink&)>& produce) {
  std::optional<Transfer> transfer;
  Bytes position = 0;
  const auto write_at = [&](Bytes offset, std::string_view data) {
    if (!transfer || offset - position > longest_gap) {
      if (transfer) transfer->finish_upload(position);
      transfer.emplace(connection, pool, volume, "upload");
      check(virStorageVolUpload(transfer->volume(), transfer->stream(), position = offset, 0, 0), transfer->action);
    }
    transfer->send(std::string(offset - position, '\0'));
    transfer->send(data);
    position = offset + data.size();
  };
  produce(write_at);
  if (position < size) write_at(size - 1, std::string(1, '\0'));
  if (transfer) transfer->finish_upload(position);
}

void download_volume(const Connection& connection, const std::string& pool, const std::string& volume, Bytes offset,
                     Bytes length, const ChunkSink& sink) {
  // libvirt's client takes all that the server sends, however slowly it is read. So ask for a part at a time.
  constexpr Bytes largest_part = 16 * MiB;
  std::string buffer(256 * KiB, '\0');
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
