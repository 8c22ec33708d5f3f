#include "images/registry.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/file_lock.h"
#include "core/log.h"
#include "images/mirrors.h"
#include "images/registry_access.h"

namespace k8slab {
namespace {

/// Digests become file names, so nothing else may pass for one.
std::string hex_of(const std::string& digest) {
  if (digest.starts_with("sha256:") && is_sha256(digest.substr(7))) return digest.substr(7);
  throw Error(fmt::format("\"{}\" is not a SHA-256 digest", digest));
}

/// One with a version such as 1.37 in it is taken to stay as it is; latest and main are not.
bool is_moving_tag(const std::string& tag) {
  for (std::size_t i = 1; i + 1 < tag.size(); ++i) {
    if (tag[i] == '.' && std::isdigit(tag[i - 1]) != 0 && std::isdigit(tag[i + 1]) != 0) return false;
  }
  return true;
}

class Repository {
 public:
  Repository(const Cache& cache, const StringMap& mirrors, const RegistryTrust& trust, const ImageReference& reference)
      : cache_(cache),
        url_(registry_api(mirrors, reference.registry) + "/" + reference.repository),
        access_(registry_api(mirrors, reference.registry), reference.repository, trust) {}

  std::string manifest_url(const std::string& tag_or_digest) const { return url_ + "/manifests/" + tag_or_digest; }

  Blob manifest_by_tag(const std::string& tag) {
    const auto known = cache_.digest_of(manifest_url(tag));
    if (const auto blob = known ? cache_.blob(*known) : std::nullopt; blob && !has_moved(tag, *known)) return *blob;
    const auto response = get(manifest_url(tag));
    const auto promised = response.header("docker-content-digest");
    Blob blob = store_manifest(response.body, promised.empty() ? sha256(response.body) : hex_of(promised));
    cache_.remember(manifest_url(tag), blob.sha256);
    return blob;
  }

  Blob manifest_by_digest(const std::string& digest) {
    if (const auto blob = cache_.blob(hex_of(digest))) return *blob;
    return store_manifest(get(manifest_url(digest)).body, hex_of(digest));
  }

  Blob blob(const std::string& digest, const TransferProgress& progress) {
    const FileLock lock(cache_.lock_path(digest));
    if (const auto cached = cache_.blob(hex_of(digest))) return *cached;
    Blob blob;
    access_.run({.url = url_ + "/blobs/" + digest}, [&](const HttpRequest& request) {
      blob = download(cache_, digest, request, Checksum{.hex = hex_of(digest)}, progress);
    });
    return blob;
  }

 private:
  Blob store_manifest(const std::string& content, const std::string& hex) const {
    if (sha256(content) != hex) {
      throw ChecksumMismatch(fmt::format("{} sent a manifest that does not match its digest", printable_url(url_)),
                             "Nothing was cached. Check the mirror or the proxy.");
    }
    if (!Json::accept(content))
      throw Error(printable_url(url_) + " does not answer as a registry does", "Check `mirrors`.");
    return cache_.add_text(content);
  }

  HttpResponse get(const std::string& url) {
    HttpResponse response;
    access_.run({.url = url, .headers = {accept_manifests}},
                [&](const HttpRequest& request) { expect_success(response = get_with_retries(request), url); });
    return response;
  }

  /// Asks with HEAD, which Docker Hub does not count as a pull. Without an answer, what is cached stands.
  bool has_moved(const std::string& tag, const std::string& known) {
    if (!is_moving_tag(tag)) return false;
    const std::chrono::seconds patience(5);
    HttpResponse response;
    try {
      access_.run({.url = manifest_url(tag), .method = "HEAD", .headers = {accept_manifests}, .timeout = patience},
                  [&](const HttpRequest& request) { expect_success(response = send(request), url_); });
    } catch (const Error& error) {
      log_debug(fmt::format("using the cached {}: {}", tag, error.message));
      return false;
    }
    return response.header("docker-content-digest") != "sha256:" + known;
  }

  const Cache& cache_;
  std::string url_;
  RegistryAccess access_;
};

Blob manifest_for(Repository& repository, const Blob& root, const std::string& arch) {
  const Json index = Json::parse(read_file(root.path));
  if (!index.contains("manifests")) return root;
  for (const auto& entry : index["manifests"]) {
    const Json platform = entry.value("platform", Json::object());
    if (platform.value("os", "") == "linux" && platform.value("architecture", "") == arch) {
      return repository.manifest_by_digest(entry.at("digest"));
    }
  }
  throw Error("the image has no build for linux/" + arch);
}

}  // namespace

ImageReference ImageReference::parse(const std::string& text) {
  ImageReference reference{.registry = "docker.io"};
  const auto at = text.find('@');
  if (at != std::string::npos) reference.digest = text.substr(at + 1);
  std::string name = text.substr(0, at);
  if (const auto first = split(name, '/').front();
      first != name && (first == "localhost" || first.find_first_of(".:") != std::string::npos)) {
    reference.registry = first == "index.docker.io" ? "docker.io" : first;
    name.erase(0, first.size() + 1);
  }
  const auto colon = name.find(':');
  reference.tag = colon == std::string::npos ? "latest" : name.substr(colon + 1);
  reference.repository = name.substr(0, colon);
  if (reference.registry == "docker.io" && !contains(name, "/")) reference.repository.insert(0, "library/");
  return reference;
}

std::string ImageReference::str() const {
  return registry + "/" + repository + (digest.empty() ? ":" + tag : "@" + digest);
}

std::map<std::string, Path> ContainerImage::blobs() const {
  std::map<std::string, Path> all;
  for (const auto& blob : layers) all[blob.sha256] = blob.path;
  for (const auto& blob : {config, manifest, root}) all[blob.sha256] = blob.path;
  return all;
}

ContainerImage pull_image(const Cache& cache, const StringMap& mirrors, const ImageReference& reference,
                          const std::string& pinned, const std::string& arch, Reporter& reporter,
                          const RegistryTrust& trust) {
  Repository repository(cache, mirrors, trust, reference);
  ContainerImage image{reference};
  const std::string digest = reference.digest.empty() && !pinned.empty() ? "sha256:" + pinned : reference.digest;
  try {
    image.root = digest.empty() ? repository.manifest_by_tag(reference.tag) : repository.manifest_by_digest(digest);
    image.manifest = manifest_for(repository, image.root, arch);

    const Json manifest = Json::parse(read_file(image.manifest.path));
    Json parts = manifest.at("layers");
    parts.push_back(manifest.at("config"));
    const auto fetch_parts = [&](const TransferProgress& progress) {
      Bytes total = 0;
      Bytes done = 0;
      for (const auto& part : parts) total += part.value("size", Bytes{0});
      for (const auto& part : parts) {
        image.layers.push_back(
            repository.blob(part.at("digest"), [&](Bytes got, Bytes) { progress(done + got, total); }));
        done += part.value("size", Bytes{0});
      }
    };
    if (std::ranges::all_of(parts,
                            [&](const Json& part) { return cache.blob(hex_of(part.at("digest"))).has_value(); })) {
      fetch_parts([](Bytes, Bytes) {});
    } else {
      run_transfer(reporter, Path(reference.repository).filename().string() + ":" + reference.tag, "pull", fetch_parts);
    }
  } catch (const Json::exception& error) {
    throw Error(fmt::format("{} has a manifest that k8slab cannot read: {}", reference.str(), error.what()));
  }
  image.config = image.layers.back();
  image.layers.pop_back();
  return image;
}

}  // namespace k8slab
