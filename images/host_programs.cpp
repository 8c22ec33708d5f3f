#include "images/host_programs.h"

#include <fcntl.h>
#include <fmt/format.h>

#include "cluster/catalogue.h"
#include "core/architecture.h"
#include "core/archive.h"
#include "core/http.h"

namespace k8slab {

Path host_program(const std::string& name, const Cluster& cluster, Fetcher& fetcher) {
  Source source = program_source(cluster, name);
  source.location = with_arch(source.location, local_arch());
  const Blob archive = fetcher.file(source);
  return fetcher.cache().derive(fmt::format("program {} {}", name, archive.sha256), [&](const Path& path) {
    ArchiveReader reader(archive.path, ArchiveReader::Content::tar_or_file);
    while (const auto member = reader.next()) {
      if (reader.is_tar() && Path(*member).filename() != name) continue;
      File program(path, O_WRONLY | O_CREAT);
      reader.read([&](std::string_view chunk) { program.write(chunk); });
      return std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    }
    throw Error(fmt::format("{} does not hold {}", printable_url(source.location), name), "Check `mirrors`.");
  });
}

}  // namespace k8slab
