#include "cli/output_file.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <pugixml.hpp>
#include <unistd.h>

#include <cstring>

#include "core/archive.h"
#include "exports/export_format.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

bool is_our_junit(const Path& file) {
  pugi::xml_document document;
  document.load_file(file.c_str());
  const auto suite = document.child("testsuites").child("testsuite");
  return std::string_view(suite.attribute("name").value()) == "k8slab" && suite.next_sibling().empty();
}

std::function<bool(const Path&)> has_member(const char* pattern) {
  return [pattern](const Path& file) {
    try {
      ArchiveReader archive(file, ArchiveReader::Content::tar_or_file);
      while (const auto name = archive.next()) {
        if (fnmatch(pattern, name->c_str(), FNM_PATHNAME) == 0) return true;
      }
      return false;
    } catch (const Error&) {
      return false;
    }
  };
}

/// Why the file cannot be written; 0 if it can.
int write_error(const Path& file) {
  if (fs::is_directory(file) || !file.has_filename()) return EISDIR;
  const bool is_a_stream = fs::exists(file) && !fs::is_regular_file(file);
  if (is_a_stream) return access(file.c_str(), W_OK) == 0 ? 0 : errno;
  Path folder = fs::weakly_canonical(fs::absolute(file)).parent_path();
  while (!fs::exists(folder)) folder = folder.parent_path();
  // Only trying tells for root, and for a network's file system.
  std::string trial = folder / ".k8slab-XXXXXX";
  const int descriptor = mkstemp(trial.data());
  if (descriptor < 0) return errno;
  close(descriptor);
  unlink(trial.c_str());
  return 0;
}

}  // namespace

void expect_output(const Path& file, const std::string& what, const std::function<bool(const Path&)>& is_ours) {
  int error = 0;
  try {
    error = write_error(file);
  } catch (const fs::filesystem_error& failure) {
    error = failure.code().value();
  }
  if (error != 0)
    throw Error(fmt::format("cannot write {}: {}", file.string(), std::strerror(error)),
                "Nothing was changed. Name another place.");
  if (!fs::is_regular_file(file) || fs::is_empty(file) || is_ours(file)) return;
  throw Error(fmt::format("{} exists, and is not {}", file.string(), what),
              "Nothing was changed. Name another place, or remove the file.");
}

void expect_output(const Path& file, Output kind) {
  switch (kind) {
    case Output::junit:
      return expect_output(file, "a JUnit report of k8slab's", is_our_junit);
    case Output::logs:
      return expect_output(file, "an archive of k8slab's logs", has_member("*/nodes/*/domain.xml"));
    case Output::report:
      return expect_output(file, "a report of `k8slab doctor`", has_member("k8slab-report/report.json"));
    case Output::bundle:
      return expect_output(file, "a bundle", has_member("bundle.json"));
    case Output::snapshot:
      return expect_output(file, "an exported snapshot", has_member(contents_member));
  }
}

bool is_same_file(const Path& one, const Path& other) {
  return fs::weakly_canonical(fs::absolute(one)) == fs::weakly_canonical(fs::absolute(other));
}

}  // namespace k8slab
