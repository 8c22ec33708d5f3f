#include "images/disk_image.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "core/archive.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/qcow2.h"
#include "core/tasks.h"
#include "core/text.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

Error not_a_disk(const std::string& name, const std::string& what) {
  return Error(fmt::format("{} is not a disk image, but {}", name, what),
               "Name a qcow2 or raw cloud image; it may be compressed, or in a tar archive.");
}

bool is_qcow2(const std::string& header) {
  return header.starts_with("QFI\xfb");
}

bool is_packed(const Path& path) {
  // libarchive would take a raw disk that starts with zeros for an empty tar archive.
  if (read_part(path, 0, 512) == std::string(512, '\0')) return false;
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
void unpack(const Path& packed, const std::string& name, const Path& target, const TransferProgress& progress) {
  const Bytes total = fs::file_size(packed);
  const Path member = target.parent_path() / "member";
  for (const auto content : {ArchiveReader::Content::tar_or_file, ArchiveReader::Content::file}) {
    ArchiveReader reader(packed, content);
    while (const auto path = reader.next()) {
      const std::string top = split(Path(*path).lexically_normal().relative_path().string(), '/').front();
      if (contains(*path, "/") && (top == "etc" || top == "usr" || top == "bin" || top == "boot"))
        throw not_a_disk(name, "an archive of a root file system");
      extract(reader, member, [&] { progress(reader.input_consumed(), total); });
      if (!fs::exists(target) || fs::file_size(member) > fs::file_size(target)) fs::rename(member, target);
    }
    if (fs::exists(target)) return;
  }
}

/// Nothing for what a BIOS or UEFI would try to boot.
std::optional<std::string> what_else_it_is(const std::string& start) {
  const auto has_at = [&](std::size_t offset, std::string_view magic) {
    return start.size() > offset && std::string_view(start).substr(offset).starts_with(magic);
  };
  if (start.empty()) return "an empty file";
  if (has_at(32769, "CD001")) return "an ISO, such as an installer's";
  if (has_at(514, "HdrS")) return "a Linux kernel";
  if (has_at(510, "\x55\xaa")) return std::nullopt;
  if (has_at(0, "PK\3\4") || has_at(0, "7z\xbc\xaf")) return "a zip or 7z archive, which you must unpack first";
  if (has_at(1080, "\x53\xef") || has_at(0, "hsqs") || has_at(0, "XFSB"))
    return "a file system with no partition table";
  if (lower(trim(start)).starts_with("<")) return "a web page";
  if (!contains(start, std::string(1, '\0'))) return "text, such as a list of checksums";
  return "data with no boot sector";
}

void inspect(DiskImage& image, const std::string& name) {
  const std::string header = read_part(image.path, 0, 33 * KiB);
  if (header.starts_with("KDMV") || header.starts_with("vhdxfile") || header.starts_with("conectix") ||
      header.starts_with("<<< ")) {
    throw Error(name + " is neither qcow2 nor raw", "Convert it with `qemu-img convert -O qcow2`.");
  }
  image.format = is_qcow2(header) ? "qcow2" : "raw";
  image.virtual_size = is_qcow2(header) ? big_endian(header, 24, 8) : fs::file_size(image.path);
  if (!is_qcow2(header)) {
    if (const auto other = what_else_it_is(header)) throw not_a_disk(name, *other);
    return;
  }

  // Either would let an image read a file of the hypervisor's choosing into the guest.
  const bool has_backing_file = big_endian(header, 8, 8) != 0;
  const bool has_data_file = big_endian(header, 4, 4) >= 3 && (big_endian(header, 72, 8) & 4) != 0;
  if (has_backing_file || has_data_file) {
    throw Error(fmt::format("{} names a {} file of its own", name, has_backing_file ? "backing" : "data"),
                "Flatten it with `qemu-img convert -O qcow2`, if you trust it.");
  }
  if (!is_whole_qcow2(fs::file_size(image.path),
                      [&](Bytes offset, Bytes size) { return read_part(image.path, offset, size); }))
    throw not_a_disk(name, "a qcow2 file that is cut short or damaged");
}

}  // namespace

DiskImage open_disk_image(const Cache& cache, const Blob& published, const std::string& name, Reporter& reporter) {
  DiskImage image{published.path, published.sha256};
  if (!fs::is_empty(published.path) && is_packed(published.path)) {
    image.path = cache.derive("disk image " + published.sha256, [&](const Path& target) {
      run_transfer(reporter, name, "unpack", [&](const auto& progress) {
        run_parallel({[&] { cache.verify(published.path); }, [&] { unpack(published.path, name, target, progress); }});
      });
    });
  }
  inspect(image, name);
  return image;
}

}  // namespace k8slab
