#include "images/fetcher.h"

#include <fmt/format.h>

#include <regex>
#include <set>

#include "cluster/catalogue.h"
#include "core/file_lock.h"
#include "core/log.h"
#include "images/bundle.h"
#include "images/download.h"
#include "images/mirrors.h"
#include "images/talos_factory.h"

namespace k8slab {
namespace {

namespace fs = std::filesystem;

std::string file_name_of(const std::string& location) {
  return split(printable_url(location), '/').back();
}

bool matches(const Blob& blob, const Checksum& checksum) {
  return checksum.hex ==
         (checksum.algorithm == Algorithm::sha256 ? blob.sha256 : hash_file(blob.path, checksum.algorithm));
}

Checksum published_checksum(const std::string& list_url, const std::string& file_name) {
  if (auto checksum = find_checksum(read_url(list_url), file_name)) return *checksum;
  throw Error(fmt::format("{} has no checksum for {}", printable_url(list_url), file_name),
              "If this is a mirror, it must carry the publisher's checksum file unchanged.");
}

}  // namespace

Fetcher::Fetcher(Cache cache, const Cluster& cluster, std::string arch, Reporter& reporter)
    : cache_(std::move(cache)),
      mirrors_(cluster.mirrors),
      trust_(cluster.trust),
      pinned_(cluster.pinned_digests),
      pinned_urls_(cluster.pinned_urls),
      arch_(std::move(arch)),
      reporter_(reporter),
      needs_pins_(cluster.needs_pins) {}

void Fetcher::check_pinned(const std::string& origin) {
  const std::string name = printable_url(origin);
  if (looks_afresh_ || pinned_.contains(name) || (pinned_.empty() && !needs_pins_)) return;
  const std::string advice = "`k8slab lock`, with the same --var, adds it.";
  if (needs_pins_) throw NotPinned("k8slab.lock does not pin " + name, advice);
  const std::scoped_lock lock(mutex_);
  if (unpinned_.insert(name).second) reporter_.warn(fmt::format("k8slab.lock does not pin {}. {}", name, advice));
}

std::string Fetcher::pinned(const std::string& origin) const {
  const std::string name = printable_url(origin);
  if (pinned_.contains(name)) return pinned_.at(name);
  if (const std::scoped_lock lock(mutex_); resolved_.contains(origin)) return resolved_.at(origin);
  return bundled_digest(cache_, name, arch_).value_or("");
}

void Fetcher::record(const std::string& origin, const std::string& sha256, Strings blobs) {
  const Download download{printable_url(origin), sha256, std::move(blobs)};
  cache_.note(download);
  const std::scoped_lock lock(mutex_);
  fetched_[download.name] = download;
  resolved_[origin] = sha256;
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

std::string Fetcher::url_beside(const std::string& origin, const std::string& name) const {
  return mirrored_url(mirrors_, origin.substr(0, origin.rfind('/') + 1) +
                                    replace_all(with_arch(name, arch_), "{file}", file_name_of(origin)));
}

Blob Fetcher::download_file(const Source& source, const std::optional<std::string>& known) const {
  const std::string name = file_name_of(source.location);
  HttpRequest request{mirrored_url(mirrors_, source.location)};
  if (source.schematic) prepare_factory_download(source, mirrors_, request, reporter_);
  Blob blob;
  run_transfer(reporter_, name, "download", [&](const TransferProgress& progress) {
    const auto get = [&](const std::optional<Checksum>& expected) {
      blob = download(cache_, request.url, request, expected, progress);
    };
    if (!source.sha256.empty() || source.checksums.empty())
      return get(known ? std::optional(Checksum{.hex = *known}) : std::nullopt);
    const std::string list_url = url_beside(source.location, source.checksums);
    const Checksum expected = published_checksum(list_url, name);
    try {
      get(expected);
    } catch (const ChecksumMismatch&) {
      // A "latest" URL may have moved on between the two requests.
      const Checksum newer = published_checksum(list_url, name);
      if (newer.hex == expected.hex) throw;
      get(newer);
    }
  });
  cache_.remember(request.url, blob.sha256);
  return blob;
}

Blob Fetcher::remote_file(const Source& source) const {
  // Named by where it really came from, so that a mirror's file never passes for upstream's.
  const std::string url = mirrored_url(mirrors_, source.location);
  const FileLock lock(cache_.lock_path(url));
  const auto known = source.sha256.empty() ? cache_.digest_of(url) : source.sha256;
  if (const auto cached = known ? cache_.blob(*known) : std::nullopt) return *cached;
  Blob blob = download_file(source, known);
  if (!known && source.checksums.empty()) {
    reporter_.note(fmt::format("{} has no published checksum; from now on it is pinned to sha256 {}",
                               file_name_of(source.location), blob.sha256));
  }
  return blob;
}

Blob Fetcher::newest_file(const Source& source) const {
  const std::string url = mirrored_url(mirrors_, source.location);
  const std::string name = file_name_of(source.location);
  const auto known = cache_.digest_of(url);
  const auto cached = known ? cache_.blob(*known) : std::nullopt;
  if (!cached) return remote_file(source);
  try {
    const FileLock lock(cache_.lock_path(url));
    const bool is_newest = !source.checksums.empty() &&
                           matches(*cached, published_checksum(url_beside(source.location, source.checksums), name));
    return is_newest ? *cached : download_file(source, std::nullopt);
  } catch (const Error& error) {
    reporter_.warn(fmt::format("the cached {} is locked, and may not be the newest: {}", name, error.message));
    return *cached;
  }
}

Blob Fetcher::pinned_file(const Source& source) const {
  if (const auto lasting = pinned_urls_.find(printable_url(source.location)); lasting != pinned_urls_.end()) {
    try {
      return remote_file({lasting->second, "", source.sha256});
    } catch (const Error& error) {
      // A mirror may have only the newest build, which may still be this one.
      log_debug(error.message);
    }
  }
  return remote_file(source);
}

Blob Fetcher::file(Source source) {
  if (!source.is_url()) return local_file(source.location, source.sha256);
  source.location = with_arch(source.location, arch_);
  if (source.sha256.empty()) check_pinned(source.location);
  if (source.sha256.empty()) source.sha256 = pinned(source.location);
  Blob blob = !source.sha256.empty() ? pinned_file(source) : looks_afresh_ ? newest_file(source) : remote_file(source);
  record(source.location, blob.sha256, {blob.sha256});
  return blob;
}

std::string Fetcher::digest_of(Source source) {
  const auto locked = pinned_.find(printable_url(with_arch(source.location, arch_)));
  if (source.sha256.empty() && locked != pinned_.end()) source.sha256 = locked->second;
  return source.is_url() && !source.sha256.empty() ? source.sha256 : file(source).sha256;
}

std::string Fetcher::digest_of_image(const std::string& reference) {
  const auto locked = pinned_.find(ImageReference::parse(reference).str());
  return locked != pinned_.end() ? locked->second : container_image(reference).root.sha256;
}

StringMap Fetcher::lasting_urls(const std::string& image_name, const Source& image) {
  const YamlNode* entry = catalogue().at("images").find(image_name);
  if (entry == nullptr || entry->find("dated") == nullptr) return {};
  const auto text_of = [&](const char* key) { return with_arch(entry->at(key).text, arch_); };
  try {
    const std::string info_url = url_beside(text_of("url"), text_of("buildInfo"));
    const std::string info = read_url(info_url);
    std::smatch build;
    if (!std::regex_search(info, build, std::regex(R"re((?:serial=|"cloud.debian.org/version": *")([0-9.-]{8,16}))re")))
      throw Error(printable_url(info_url) + " names no build");
    const std::string dated = replace_all(text_of("dated"), "{build}", build.str(1));
    if (!matches(file(image), published_checksum(url_beside(dated, image.checksums), file_name_of(dated))))
      throw Error(dated + " is another image");
    return {{text_of("url"), dated}};
  } catch (const Error& error) {
    reporter_.warn(
        fmt::format("the lock file has no lasting URL for {}, so once a newer build is published, it works only with "
                    "this cache or a bundle: {}",
                    image_name, error.message));
    return {};
  }
}

DiskImage Fetcher::disk_image(const Source& source) {
  return open_disk_image(cache_, file(source), with_arch(file_name_of(source.location), arch_), reporter_);
}

ContainerImage Fetcher::container_image(const std::string& reference) {
  const auto parsed = ImageReference::parse(reference);
  if (parsed.digest.empty()) check_pinned(parsed.str());
  return pull(parsed);
}

ContainerImage Fetcher::pull(const ImageReference& parsed) {
  auto image = pull_image(cache_, mirrors_, parsed, pinned(parsed.str()), arch_, reporter_, trust_);
  Strings parts;
  for (const auto& [digest, file] : image.blobs()) parts.push_back(digest);
  record(parsed.str(), image.root.sha256, parts);
  return image;
}

}  // namespace k8slab
