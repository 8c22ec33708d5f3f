#pragma once

#include <mutex>
#include <set>

#include "core/error.h"
#include "images/disk_image.h"
#include "images/registry.h"

namespace k8slab {

/// A download that `--locked` refuses.
struct NotPinned : Error {
  using Error::Error;
};

/// Gets what one cluster needs, from the cache if it can. Any thread may call it.
class Fetcher {
 public:
  Fetcher(Cache cache, const Cluster& cluster, std::string arch, Reporter& reporter);

  /// From now on, a URL that nothing pins is asked what it has today, for a lock file that is being written.
  void look_afresh() { looks_afresh_ = true; }

  Blob file(Source source);
  DiskImage disk_image(const Source& source);
  ContainerImage container_image(const std::string& reference);
  /// The archive of a chart that is not a folder.
  Blob chart(const Chart& wanted);

  /// The digest of its content. It is fetched only if nothing pins it.
  std::string digest_of(Source source);
  std::string digest_of_image(const std::string& reference);

  /// Where one of the catalogue's images will stay as it is now, by the URL that it has now. Empty for any other image.
  StringMap lasting_urls(const std::string& image_name, const Source& image);

  const std::string& arch() const { return arch_; }
  const Cache& cache() const { return cache_; }
  Reporter& reporter() const { return reporter_; }
  /// Each URL and container image that was asked for so far, by name.
  std::vector<Download> fetched();

 private:
  Blob local_file(const Path& path, const std::string& sha256) const;
  /// Hold the URL's lock. `known` is the digest that a file without published checksums must have.
  Blob download_file(const Source& source, const std::optional<std::string>& known) const;
  Blob remote_file(const Source& source) const;
  Blob newest_file(const Source& source) const;
  Blob pinned_file(const Source& source) const;
  std::string url_beside(const std::string& origin, const std::string& name) const;
  // In chart_fetching.cpp.
  Blob chart_in_repository(const Chart& wanted);

  ContainerImage pull(const ImageReference& parsed);
  /// Where there is a lock file, names a download that it lacks, or refuses it.
  void check_pinned(const std::string& origin);
  std::string pinned(const std::string& origin) const;
  void record(const std::string& origin, const std::string& sha256, Strings blobs);

  Cache cache_;
  StringMap mirrors_;
  RegistryTrust trust_;
  StringMap pinned_;
  StringMap pinned_urls_;
  std::string arch_;
  Reporter& reporter_;
  bool needs_pins_;
  bool looks_afresh_ = false;
  mutable std::mutex mutex_;
  std::map<std::string, Download> fetched_;
  /// So that a URL or a tag means one thing for the whole of a command.
  StringMap resolved_;
  std::set<std::string> unpinned_;
};

}  // namespace k8slab
