#include "images/disk_image.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/archive.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/tasks.h"
#include "core/text.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

std::string header_of(const Path& path) {
  std::string header(512, '\0');
  const File file(path, O_RDONLY);
  if (pread(file.descriptor(), header.data(), header.size(), 0) != 512) return {};
  return header;
}

bool is_qcow2(const std::string& header) {
  return header.starts_with("QFI\xfb");
}

bool is_packed(const Path& path) {
  // libarchive would take a raw disk that starts with zeros for an empty tar archive.
  if (header_of(path) == std::string(512, '\0')) return false;
  ArchiveReader reader(path, ArchiveReader::Content::tar_or_file);
  reader.next();
  return !reader.is_plain();
}

void extract(ArchiveReader& reader, const Path& target, const std::function<void()>& on_progress) {
  File file(target, O_WRONLY | O_CREAT | O_TRUNC);
  Bytes size = 0;
  reader.read([&](std::string_view chunk) {
    file.write_sparse(chunk);
    size += chunk.size();
    on_progress();
  });
  file.truncate(size);
}

/// Of several files in an archive, the largest is the disk.
void unpack(const Path& packed, const Path& target, const TransferProgress& progress) {
  const Bytes total = fs::file_size(packed);
  const Path member = target.parent_path() / "member";
  for (const auto content : {ArchiveReader::Content::tar_or_file, ArchiveReader::Content::file}) {
    for (ArchiveReader reader(packed, content); reader.next();) {
      extract(reader, member, [&] { progress(reader.input_consumed(), total); });
      if (!fs::exists(target) || fs::file_size(member) > fs::file_size(target)) fs::rename(member, target);
    }
    if (fs::exists(target)) return;
  }
}

void inspect(DiskImage& image, const std::string& name) {
  const std::string header = header_of(image.path);
  const std::string start = lower(trim(header));
  if (header.empty() || start.starts_with("<!doctype") || start.starts_with("<html") || start.starts_with("<?xml")) {
    throw Error(name + " is not a disk image",
                "Name a qcow2 or raw cloud image; it may be compressed, or in a tar archive.");
  }
  if (header.starts_with("KDMV") || header.starts_with("vhdxfile") || header.starts_with("conectix") ||
      header.starts_with("<<< ")) {
    throw Error(name + " is neither qcow2 nor raw", "Convert it with `qemu-img convert -O qcow2`.");
  }
  image.format = is_qcow2(header) ? "qcow2" : "raw";
  image.virtual_size = is_qcow2(header) ? big_endian(header, 24, 8) : fs::file_size(image.path);
  if (!is_qcow2(header)) return;

  // Either would let an image read a file of the hypervisor's choosing into the guest.
  const bool has_backing_file = big_endian(header, 8, 8) != 0;
  const bool has_data_file = big_endian(header, 4, 4) >= 3 && (big_endian(header, 72, 8) & 4) != 0;
  if (has_backing_file || has_data_file) {
    throw Error(fmt::format("{} names a {} file of its own", name, has_backing_file ? "backing" : "data"),
                "Flatten it with `qemu-img convert -O qcow2`, if you trust it.");
  }
}

}  // namespace

DiskImage open_disk_image(const Cache& cache, const Blob& published, const std::string& name, Reporter& reporter) {
  DiskImage image{published.path, published.sha256};
  if (!fs::is_empty(published.path) && is_packed(published.path)) {
    image.path = cache.derive("disk image " + published.sha256, [&](const Path& target) {
      run_transfer(reporter, name, "unpack", [&](const auto& progress) {
        run_parallel({[&] { cache.verify(published.path); }, [&] { unpack(published.path, target, progress); }});
      });
    });
  }
  inspect(image, name);
  return image;
}

}  // namespace k8slab
