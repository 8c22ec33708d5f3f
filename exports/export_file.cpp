#include "exports/export_file.h"

#include <fcntl.h>

#include <algorithm>

#include "core/folders.h"
#include "core/read_ahead.h"
#include "exports/travel.h"

namespace k8slab {
namespace {

constexpr const char* wrong_digests = "its parts do not have their checksums";

}  // namespace

template <typename Work>
auto ExportFile::unpacking(const Work& work) const {
  try {
    return work();
  } catch (const Error& error) {
    throw damaged(error.message);
  }
}

ExportFile::ExportFile(const Path& given, Reporter& reporter)
    : name_(is_standard_stream(given) ? "standard input" : given), path_(given) {
  if (is_standard_stream(given) || std::filesystem::is_other(given))
    copy_pipe(is_standard_stream(given) ? "/dev/stdin" : given, reporter);
  const auto text = unpacking([&]() -> std::optional<std::string> {
    if (reader_.emplace(path_, ArchiveReader::Content::tar_or_file).next() != contents_member) return std::nullopt;
    return reader_->text(largest_listing);
  });
  if (!text) throw Error(name_.string() + " is not an exported snapshot", "`k8slab snapshot export` makes one.");
  contents_ = parse_contents(*text, name_);
  summary_.digests[contents_member] = sha256(*text);

  const auto summary = read_summary(path_);
  if (!summary) {
    run_transfer(reporter, name_.filename(), "check", [&](const auto& progress) { summarise(progress); });
    return;
  }
  const auto is_listed = [&](const ExportContents::Part& part) { return summary->digests.contains(part.name); };
  if (!std::ranges::includes(summary->digests, summary_.digests) || !std::ranges::all_of(contents_.parts, is_listed))
    throw damaged(wrong_digests);
  summary_ = *summary;
}

void ExportFile::copy_pipe(const Path& pipe, Reporter& reporter) {
  File source(pipe, O_RDONLY);
  const TemporaryFolder folder(cache_folder());
  File& copy = copy_.emplace(folder.path() / "export", O_WRONLY | O_CREAT);
  std::filesystem::remove_all(folder.path());
  path_ = "/proc/self/fd/" + std::to_string(copy.descriptor());
  run_transfer(reporter, name_, "read", [&](const auto& progress) {
    Bytes done = 0;
    source.read([&](std::string_view chunk) {
      copy.write(chunk);
      progress(done += chunk.size(), 0);
    });
  });
}

void ExportFile::summarise(const TransferProgress& progress) {
  Bytes all_parts = 0;
  for (const auto& part : contents_.parts) all_parts += part.length;
  Bytes done = 0;
  for (const auto& part : contents_.parts)
    tally(part, summary_, [&](std::string_view chunk) { progress(done += chunk.size(), all_parts); });
  expect_end();
}

void ExportFile::rewind() {
  unpacking([&] { return reader_.emplace(path_, ArchiveReader::Content::tar_or_file).next(); });
}

void ExportFile::pass_over(const ExportContents::Part& part) {
  if (unpacking([&] { return reader_->next(); }) != part.name || reader_->size() != part.length)
    throw damaged("it lacks the part " + part.name);
}

void ExportFile::tally(const ExportContents::Part& part, ExportSummary& summary, const ChunkSink& sink) {
  pass_over(part);
  PartTally tally;
  read_ahead([&] { return unpacking([&] { return reader_->read_some(); }); },
             [&](std::string_view chunk) {
               tally.add(chunk);
               sink(chunk);
             });
  tally.add_to(summary, part.name);
}

void ExportFile::read_part(const ExportContents::Part& part, const ChunkSink& sink) {
  ExportSummary found;
  tally(part, found, sink);
  if (!std::ranges::includes(summary_.digests, found.digests)) throw damaged(wrong_digests);
}

void ExportFile::expect_end() {
  const bool is_as_listed = unpacking([&] {
    const auto listed = reader_->next() == digests_member ? reader_->text(largest_listing) : std::nullopt;
    return nlohmann::json::parse(listed.value_or(""), nullptr, false) == nlohmann::json(summary_.digests) &&
           !reader_->next();
  });
  if (!is_as_listed) throw damaged(wrong_digests);
}

Damaged ExportFile::damaged(const std::string& reason) const {
  return damaged_export(name_, replace_all(reason, path_.string(), name_.string()));
}

}  // namespace k8slab
