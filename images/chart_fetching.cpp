#include <fmt/format.h>

#include "core/http.h"
#include "core/url_login.h"
#include "core/yaml.h"
#include "images/chart_index.h"
#include "images/download.h"
#include "images/fetcher.h"
#include "images/mirrors.h"

namespace k8slab {
namespace {

std::string reference_of_chart(const std::string& location, const std::string& version) {
  if (without_login(location) != location)
    throw UsageError(printable_url(location) + " cannot take a login in its URL", "Give it under `logins`.");
  // A tag cannot hold a plus, so Helm writes an underscore.
  const std::string tag = contains(Path(location).filename().string(), ":") ? "" : ":" + replace_all(version, "+", "_");
  return location.substr(std::string_view("oci://").size()) + tag;
}

Blob chart_layer(const ContainerImage& artifact) {
  const Json layers = Json::parse(read_file(artifact.manifest.path)).at("layers");
  for (std::size_t i = 0; i < layers.size(); ++i) {
    const std::string type = text_at(layers[i], "/mediaType");
    if (type == "application/vnd.cncf.helm.chart.content.v1.tar+gzip" || type == "application/tar+gzip")
      return artifact.layers.at(i);
  }
  throw Error(artifact.reference.str() + " is not a Helm chart", "It may be the container image of the same name.");
}

}  // namespace

/// Known by a name that needs no index, so that a cached, locked or bundled chart needs no network.
Blob Fetcher::chart_in_repository(const Chart& wanted) {
  const std::string name =
      fmt::format("{}/{}:{}", printable_url(wanted.repository), wanted.source.location, wanted.version);
  check_pinned(name);
  const std::string locked = pinned(name);
  const auto known = locked.empty() ? cache_.digest_of(mirrored_url(mirrors_, name)) : locked;
  std::optional<Blob> blob = known ? cache_.blob(*known) : std::nullopt;
  if (!blob) {
    const Source archive = find_in_index(wanted, read_url(mirrored_url(mirrors_, wanted.repository + "/index.yaml")));
    try {
      blob = archive.location.starts_with("oci://")
                 ? chart_layer(pull(ImageReference::parse(reference_of_chart(archive.location, wanted.version))))
                 : remote_file({archive.location, "", locked.empty() ? archive.sha256 : locked});
    } catch (ChecksumMismatch& error) {
      if (locked.empty()) {
        error.hint =
            "That checksum is from the repository's index, which Helm does not check, so it may be stale. If you "
            "trust the archive, give its URL as `chart`, or put it in the `charts/` of the chart that needs it.";
      }
      throw;
    }
    cache_.remember(mirrored_url(mirrors_, name), blob->sha256);
  }
  record(name, blob->sha256, {blob->sha256});
  return *blob;
}

Blob Fetcher::chart(const Chart& wanted) {
  if (wanted.is_in_registry())
    return chart_layer(container_image(reference_of_chart(wanted.source.location, wanted.version)));
  return wanted.repository.empty() ? file(wanted.source) : chart_in_repository(wanted);
}

}  // namespace k8slab
