#pragma once

#include "core/progress.h"
#include "virt/volume_streams.h"

struct _virStoragePool;

namespace k8slab {

/// Where a pool of this name is made if there is none.
Path default_pool_folder(const std::string& name);

/// Where console logs lie under SELinux: the one folder in which both Fedora's and Debian's policy let virtlogd write a
/// file, and libvirt delete it.
Path selinux_log_folder();

/// The active pools that keep disks as files.
Strings list_pools(const Connection& connection);

/// A storage pool that keeps its volumes as files in one folder. Under SELinux, it passes those that are logs on to a
/// second pool, in `selinux_log_folder`.
class Pool {
 public:
  struct Backing {
    std::string volume;
    std::string format;
    /// As a guest sees it.
    Bytes size = 0;
  };

  struct Volume {
    std::string name;
    /// What it takes on the hypervisor's disk.
    Bytes allocation = 0;
    /// Empty unless it is an overlay.
    Path backing;
  };

  /// Finds the pool of this name, else the one that owns the folder it would get. Changes nothing.
  Pool(const Connection& connection, const std::string& name);

  const std::string& name() const { return name_; }
  const Path& folder() const { return folder_; }
  bool exists() const { return handle_ != nullptr; }
  bool is_active() const;
  /// Makes and starts the pool, as far as that is needed.
  void activate();
  /// Makes libvirt see files that were added or removed behind its back.
  void refresh() const;
  Bytes available() const;

  Strings names() const;
  std::vector<Volume> volumes() const;
  /// The volumes whose making was begun and not finished.
  Strings unfinished() const;
  bool has(const std::string& volume) const;
  /// False also for a volume whose upload was cut short.
  bool has_whole(const std::string& volume) const;
  /// The length of its file; 0 if there is none.
  Bytes length(const std::string& volume) const;
  /// Its size as a guest sees it.
  Bytes capacity(const std::string& volume) const;
  /// The file that backs it, as of the last refresh; empty if there is none.
  Path backing_of(const std::string& volume) const;
  /// The SHA-256 of its file, which passes through this machine.
  std::string digest(const std::string& volume) const;

  /// Of the format that its name tells.
  void create_disk(const std::string& volume, Bytes size, const std::optional<Backing>& backing = {}) const;
  void create_empty(const std::string& volume) const;
  /// Removes the volume, and has `make` make it anew. It does not count as whole until that has returned.
  void replace(const std::string& volume, const std::function<void()>& make) const;
  /// Copies the bytes, so the copy of an overlay has the same backing volume. They pass through this machine.
  /// `accept` gets their SHA-256 before the copy counts as whole, and may throw.
  void copy(const std::string& source, const std::string& volume, const TransferProgress& progress,
            const std::function<void(const std::string& digest)>& accept) const;
  void write(const std::string& volume, std::string_view content) const;
  /// Replaces the volume by the `size` bytes that `produce` passes on, leaving holes for zeros.
  void write(const std::string& volume, Bytes size, const std::function<void(const ChunkSink&)>& produce) const;
  /// The same, with blocks and their offsets. It is at least `size` long.
  void fill(const std::string& volume, Bytes size, const std::function<void(const BlockSink&)>& produce) const;
  /// Leaves the rest of the volume as it is.
  void overwrite_start(const std::string& volume, std::string_view content) const;
  /// Replaces the volume by the file's content, leaving its holes as holes.
  void upload(const std::string& volume, const Path& file, const TransferProgress& progress) const;
  /// Does nothing to a disk that is at least this large. Its domain must be off.
  void grow(const std::string& volume, Bytes size) const;
  void download(const std::string& volume, const ChunkSink& sink) const;
  void download(const std::string& volume, Bytes offset, Bytes size, const ChunkSink& sink) const;
  /// As much of this part as there is.
  std::string read(const std::string& volume, Bytes offset = 0, Bytes most = GiB) const;
  void remove(const std::string& volume) const;

 private:
  Pool(const Connection& connection, std::string name, Path folder);

  /// The second pool, if the volume belongs there and it is active.
  const Pool* log_pool_for(const std::string& volume) const;
  void create(const std::string& volume, const std::string& xml) const;

  const Connection& connection_;
  std::string name_;
  Path folder_;
  std::unique_ptr<_virStoragePool, int (*)(_virStoragePool*)> handle_;
  std::unique_ptr<Pool> log_pool_;
};

}  // namespace k8slab
