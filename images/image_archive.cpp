#include "images/image_archive.h"

#include <fmt/format.h>

#include "core/process.h"
#include "images/oci_archive.h"

namespace k8slab {

Path archive_of_image(const std::string& name, const Path& scratch, Fetcher& fetcher) {
  Path archive = scratch / "image.tar";
  // Without a tag, Docker would save every tag of the repository.
  const std::string tagged =
      Path(name).filename().string().find_first_of(":@") == std::string::npos ? name + ":latest" : name;
  for (const char* tool : {"docker", "podman"}) {
    if (!can_run(tool) || outcome_of({tool, "image", "inspect", "--", tagged}).exit_code != 0) continue;
    run_step(fetcher.reporter(), tagged, fmt::format("{} save", tool), [&] {
      const Outcome outcome = outcome_of({tool, "save", "--output", archive, "--", tagged});
      if (outcome.exit_code != 0) throw Error(fmt::format("{} could not save it", tool), "", tail(outcome.errors));
    });
    return archive;
  }
  try {
    return cached_oci_archive(fetcher.cache(), fetcher.container_image(name));
  } catch (Error& error) {
    error.message = fmt::format("{} is no file, and no image of Docker or Podman here; nor could it be pulled: {}",
                                name, error.message);
    throw;
  }
}

}  // namespace k8slab
