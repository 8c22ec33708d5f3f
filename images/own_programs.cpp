#include "images/own_programs.h"

#include <fmt/format.h>

#include <algorithm>
#include <regex>

#include "cluster/catalogue.h"
#include "core/digest.h"
#include "core/http.h"
#include "core/log.h"

namespace k8slab {
namespace {

/// At the top of an archive, or in a folder named bin or sbin.
bool is_a_program(const Path& member) {
  const std::string name = member.filename();
  const std::string folder = member.parent_path().filename();
  const bool is_plain_name = std::regex_match(name, std::regex("[a-z0-9][a-z0-9_-]*"));
  return is_plain_name && name != "containerd-stress" && (folder.empty() || folder == "." || folder.ends_with("bin"));
}

/// runc.amd64 is runc, and crun-1.27-linux-amd64 is crun.
std::string program_name(const Source& source) {
  const std::string file = split(printable_url(source.location), '/').back();
  return std::regex_replace(file, std::regex(R"((\.|[-_](v?[0-9]+\.|linux|amd64|arm64|\{arch\})).*)"), "");
}

void unpack(const Blob& file, const std::string& own_name, const Strings& only, const Path& folder,
            Programs& programs) {
  for_each_program(file, own_name, [&](const std::string& name, ArchiveReader& content) {
    if (only.empty() ? !is_a_program(name) : std::ranges::count(only, name) == 0) return;
    if (content.is_plain()) {
      programs[name] = file;
      return;
    }
    content.save_as(folder / name);
    programs[name] = {folder / name, hash_file(folder / name)};
  });
}

}  // namespace

void for_each_program(const Blob& file, const std::string& own_name,
                      const std::function<void(const std::string& name, ArchiveReader& content)>& take) {
  ArchiveReader reader(file.path, ArchiveReader::Content::tar_or_file);
  while (const auto member = reader.next()) {
    if (!reader.is_tar()) return take(own_name, reader);
    if (is_a_program(*member)) take(Path(*member).filename(), reader);
  }
}

Programs programs_of_runtime(const Cluster& cluster, Fetcher& fetcher, const Path& folder) {
  Programs programs;
  for (const auto& name : downloads_of_runtime(cluster)) {
    try {
      unpack(fetcher.file(program_source(cluster, name)), name, {}, folder, programs);
    } catch (const Error& error) {
      if (!is_optional_program(cluster, name)) throw;
      log_debug(error.message);
    }
  }
  return programs;
}

OwnPrograms::OwnPrograms(const Cluster& cluster, Fetcher& fetcher) {
  const auto add = [&](const Builds& builds, const Strings& only, const std::string& advice) {
    for (const auto& source : builds.sources) {
      Programs found;
      unpack(fetcher.file(source), program_name(source), only, folder.path(), found);
      if (found.empty())
        throw Error(printable_url(source.location) + " holds no program that a node could use", advice);
      for (const auto& [name, program] : found) programs[name] = program;
    }
  };
  add(cluster.kubernetes.builds, kubernetes_programs,
      "kubernetes.from takes a server tarball, a build's folder, or one of " + join(kubernetes_programs, ", ") + ".");
  add(cluster.runtime.builds, {}, "runtime.from takes a program, or an archive with programs at its top or in bin/.");
}

}  // namespace k8slab
