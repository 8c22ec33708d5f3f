#include "images/fetcher.h"

#include <fmt/format.h>

#include <set>

#include "core/file_lock.h"
#include "images/bundle.h"
#include "images/download.h"
#include "images/mirrors.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

std::string file_name_of(const std::string& location) {
  return split(printable_url(location), '/').back();
}

Checksum published_checksum(const std::string& list_url, const std::string& file_name) {
  const auto response = get_with_retries({list_url});
  expect_success(response, list_url);
  if (auto checksum = find_checksum(response.body, file_name)) return *checksum;
  throw Error(fmt::format("{} has no checksum for {}", printable_url(list_url), file_name),
              "If this is a mirror, it must carry the publisher's checksum file unchanged.");
}

}  // namespace

Fetcher::Fetcher(Cache cache, const Cluster& cluster, std::string arch, Reporter& reporter)
    : cache_(std::move(cache)),
      mirrors_(cluster.mirrors),
      pinned_(cluster.pinned_digests),
      arch_(std::move(arch)),
      reporter_(reporter) {}

std::string Fetcher::pinned(const std::string& name) const {
  return pinned_.contains(name) ? pinned_.at(name) : bundled_digest(cache_, name, arch_).value_or("");
}

void Fetcher::record(const Download& download) {
  cache_.note(download);
  const std::scoped_lock lock(mutex_);
  fetched_[download.name] = download;
}

std::vector<Download> Fetcher::fetched() {
  const std::scoped_lock lock(mutex_);
  std::vector<Download> all;
  for (const auto& [name, download] : fetched_) all.push_back(download);
  return all;
}

Blob Fetcher::local_file(const Path& path, const std::string& sha256) const {
  const auto name =
      fmt::format("{} {} {}", path.string(), fs::file_size(path), fs::last_write_time(path).time_since_epoch().count());
  auto digest = cache_.digest_of(name);
  if (!digest) cache_.remember(name, *(digest = hash_file(path)));
  if (!sha256.empty() && *digest != sha256) {
    throw ChecksumMismatch(fmt::format("{} has the checksum {}, not {}", path.string(), *digest, sha256),
                           "If the file has changed on purpose, update its sha256.");
  }
  return {path, *digest};
}

Blob Fetcher::remote_file(const std::string& origin, const std::string& checksums, const std::string& sha256) const {
  // Named by where it really came from, so that a mirror's file never passes for upstream's.
  const std::string url = mirrored_url(mirrors_, origin);
  const FileLock lock(cache_.lock_path(url));
  const auto known = sha256.empty() ? cache_.digest_of(url) : sha256;
  if (const auto cached = known ? cache_.blob(*known) : std::nullopt) return *cached;

  const std::string name = file_name_of(origin);
  const std::string list_url =
      mirrored_url(mirrors_, origin.substr(0, origin.rfind('/') + 1) + replace_all(checksums, "{file}", name));
  Blob blob;
  run_transfer(reporter_, name, "download", [&](const TransferProgress& progress) {
    if (!sha256.empty() || checksums.empty()) {
      blob = download(cache_, url, {url}, known ? std::optional(Checksum{.hex = *known}) : std::nullopt, progress);
      return;
    }
    const Checksum expected = published_checksum(list_url, name);
    try {
      blob = download(cache_, url, {url}, expected, progress);
    } catch (const ChecksumMismatch&) {
      // A "latest" URL may have moved on between the two requests.
      const Checksum newer = published_checksum(list_url, name);
      if (newer.hex == expected.hex) throw;
      blob = download(cache_, url, {url}, newer, progress);
    }
  });
  if (!known && checksums.empty()) {
    reporter_.note(
        fmt::format("{} has no published checksum; from now on it is pinned to sha256 {}", name, blob.sha256));
  }
  cache_.remember(url, blob.sha256);
  return blob;
}

Blob Fetcher::file(const Source& source) {
  if (!source.is_url()) return local_file(source.location, source.sha256);
  const std::string origin = replace_all(source.location, "{arch}", arch_);
  Blob blob =
      remote_file(origin, source.checksums, source.sha256.empty() ? pinned(printable_url(origin)) : source.sha256);
  record({printable_url(origin), blob.sha256, {blob.sha256}});
  return blob;
}

DiskImage Fetcher::disk_image(const Source& source) {
  return open_disk_image(cache_, file(source), replace_all(file_name_of(source.location), "{arch}", arch_), reporter_);
}

ContainerImage Fetcher::container_image(const std::string& reference) {
  const auto parsed = ImageReference::parse(reference);
  auto image = pull_image(cache_, mirrors_, parsed, pinned(parsed.str()), arch_, reporter_);
  std::set<std::string> parts{image.root.sha256, image.manifest.sha256, image.config.sha256};
  for (const auto& layer : image.layers) parts.insert(layer.sha256);
  record({parsed.str(), image.root.sha256, {parts.begin(), parts.end()}});
  return image;
}

}  // namespace k8slab
