#include "core/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <thread>

#include "core/error.h"
#include "core/handle.h"
#include "core/tasks.h"

namespace k8slab {
namespace {

constexpr std::size_t block_size = 256 * KiB;

std::string reason(archive* handle) {
  const char* text = archive_error_string(handle);
  return text != nullptr ? text : "unknown error";
}

}  // namespace

ArchiveReader::ArchiveReader(Path path, Content content)
    : path_(std::move(path)), archive_(archive_read_new(), archive_read_free) {
  archive_read_support_filter_gzip(archive_.get());
  archive_read_support_filter_bzip2(archive_.get());
  archive_read_support_filter_xz(archive_.get());
  archive_read_support_filter_zstd(archive_.get());
  archive_read_support_format_raw(archive_.get());
  if (content != Content::file) archive_read_support_format_tar(archive_.get());
  if (content == Content::package) {
    archive_read_support_filter_rpm(archive_.get());
    archive_read_support_format_ar(archive_.get());
    archive_read_support_format_cpio(archive_.get());
  }
  if (archive_read_open_filename(archive_.get(), path_.c_str(), block_size) != ARCHIVE_OK) fail();
}

void ArchiveReader::fail() const {
  throw Error(fmt::format("cannot unpack {}: {}", path_.string(), reason(archive_.get())));
}

std::optional<std::string> ArchiveReader::next() {
  while (true) {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    if (status < ARCHIVE_WARN) fail();
    size_ = archive_entry_size(entry);
    const char* name = archive_entry_pathname(entry);
    if (archive_entry_filetype(entry) == AE_IFREG) return name != nullptr ? name : "";
  }
}

void ArchiveReader::read(const ChunkSink& sink) {
  for (std::string piece; !(piece = read_some()).empty(); check_cancelled()) sink(piece);
}

void ArchiveReader::save_as(const Path& path) {
  File file(path, O_WRONLY | O_CREAT | O_TRUNC);
  read([&](std::string_view chunk) { file.write(chunk); });
}

std::string ArchiveReader::read_some() {
  std::string piece(block_size, '\0');
  const auto count = archive_read_data(archive_.get(), piece.data(), piece.size());
  if (count < 0) fail();
  piece.resize(count);
  return piece;
}

std::optional<std::string> ArchiveReader::text(Bytes limit) {
  std::string content;
  for (std::string piece; !(piece = read_some()).empty();) {
    if (content.append(piece).size() > limit) return std::nullopt;
  }
  return content;
}

bool ArchiveReader::is_tar() const {
  return (archive_format(archive_.get()) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_TAR;
}

bool ArchiveReader::is_plain() const {
  return !is_tar() && archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE;
}

Bytes ArchiveReader::input_consumed() const {
  return archive_filter_bytes(archive_.get(), -1);
}

ArchiveWriter::ArchiveWriter(Path path) : path_(std::move(path)), archive_(archive_write_new(), archive_write_free) {
  archive_write_set_bytes_per_block(archive_.get(), block_size);
  archive_write_set_bytes_in_last_block(archive_.get(), 1);
}

ArchiveWriter ArchiveWriter::tar(const Path& path) {
  ArchiveWriter writer(path);
  archive_write_set_format_pax_restricted(writer.archive_.get());
  writer.check(archive_write_open_filename(writer.archive_.get(), path.c_str()) == ARCHIVE_OK);
  return writer;
}

ArchiveWriter ArchiveWriter::tar_gz(const Path& path) {
  ArchiveWriter writer(path);
  archive_write_set_format_pax_restricted(writer.archive_.get());
  archive_write_add_filter_gzip(writer.archive_.get());
  writer.dated_ = true;
  writer.check(archive_write_open_filename(writer.archive_.get(), path.c_str()) == ARCHIVE_OK);
  return writer;
}

ArchiveWriter ArchiveWriter::tar_zstd(const Path& path, int descriptor) {
  ArchiveWriter writer(path);
  archive_write_set_format_pax_restricted(writer.archive_.get());
  writer.check(archive_write_add_filter_zstd(writer.archive_.get()) == ARCHIVE_OK);
  archive_write_set_filter_option(writer.archive_.get(), "zstd", "threads",
                                  std::to_string(std::thread::hardware_concurrency()).c_str());
  writer.check(archive_write_open_fd(writer.archive_.get(), descriptor) == ARCHIVE_OK);
  return writer;
}

ArchiveWriter ArchiveWriter::cpio(const Path& path) {
  ArchiveWriter writer(path);
  archive_write_set_format_cpio_newc(writer.archive_.get());
  writer.check(archive_write_open_filename(writer.archive_.get(), path.c_str()) == ARCHIVE_OK);
  return writer;
}

ArchiveWriter ArchiveWriter::iso(const Path& path, const std::string& label) {
  ArchiveWriter writer(path);
  archive_write_set_format_iso9660(writer.archive_.get());
  writer.check(archive_write_set_option(writer.archive_.get(), "iso9660", "volume-id", label.c_str()) == ARCHIVE_OK);
  writer.check(archive_write_open_filename(writer.archive_.get(), path.c_str()) == ARCHIVE_OK);
  return writer;
}

void ArchiveWriter::check(bool succeeded) const {
  if (!succeeded) throw Error(fmt::format("cannot write {}: {}", path_.string(), reason(archive_.get())));
}

void ArchiveWriter::begin_entry(const std::string& name, Bytes size, mode_t mode) {
  const Handle<archive_entry, archive_entry_free> entry(archive_entry_new());
  archive_entry_set_pathname(entry.get(), name.c_str());
  archive_entry_set_mode(entry.get(), mode);
  if (dated_) archive_entry_set_mtime(entry.get(), std::time(nullptr), 0);
  archive_entry_set_size(entry.get(), static_cast<la_int64_t>(size));
  check(archive_write_header(archive_.get(), entry.get()) == ARCHIVE_OK);
}

void ArchiveWriter::write(std::string_view data) {
  check(archive_write_data(archive_.get(), data.data(), data.size()) == static_cast<la_ssize_t>(data.size()));
}

void ArchiveWriter::add_text(const std::string& name, std::string_view content) {
  begin_entry(name, content.size());
  write(content);
}

void ArchiveWriter::add_program(const std::string& name, std::string_view content) {
  begin_entry(name, content.size(), S_IFREG | 0755);
  write(content);
}

void ArchiveWriter::add_folder(const std::string& name) {
  begin_entry(name, 0, S_IFDIR | 0755);
}

void ArchiveWriter::add_file(const std::string& name, const Path& source) {
  add_stream(name, std::filesystem::file_size(source), [&](const auto& sink) { File(source, O_RDONLY).read(sink); });
}

void ArchiveWriter::add_stream(const std::string& name, Bytes size,
                               const std::function<void(const ChunkSink&)>& produce) {
  begin_entry(name, size);
  Bytes done = 0;
  produce([&](std::string_view chunk) {
    write(chunk);
    done += chunk.size();
  });
  // libarchive would make up the rest with zeros.
  if (done != size) throw Error(fmt::format("cannot write {}: {} was cut short meanwhile", path_.string(), name));
}

Bytes ArchiveWriter::output_size() const {
  return archive_filter_bytes(archive_.get(), -1);
}

void ArchiveWriter::finish() {
  check(archive_write_close(archive_.get()) == ARCHIVE_OK);
}

}  // namespace k8slab
