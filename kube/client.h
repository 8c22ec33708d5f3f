#pragma once

#include <optional>

#include "core/error.h"
#include "core/http.h"
#include "core/yaml.h"

namespace k8slab {

/// The Kubernetes API said no.
struct ApiError : Error {
  ApiError(long http_status, std::string what_failed, std::string its_words)
      : Error(std::move(what_failed)), status(http_status), words(std::move(its_words)) {}
  long status;
  std::string words;
};

enum class Detail { whole, metadata };

/// A client of the Kubernetes API. It retries an API that is unreachable or overloaded for as long as `patience`.
class KubeClient {
 public:
  KubeClient(std::string url, Endpoint endpoint, TlsCredentials credentials, Duration patience);

  KubeClient with_patience(Duration patience) const { return {url_, endpoint_, credentials_, patience}; }

  const Endpoint& endpoint() const { return endpoint_; }
  /// Lets another program in by the way that this client takes.
  Json kubeconfig() const;

  /// Nothing where the object does not exist.
  std::optional<Json> get(const std::string& path) const;
  /// The items of a collection.
  Json list(const std::string& path) const;
  /// Those that exist, by path. Many of one kind and namespace take one request.
  std::map<std::string, Json> get_all(const Strings& paths, Detail detail = Detail::whole) const;
  /// Creates or updates the object at `path`, server-side where the server can, and returns it.
  Json apply(const std::string& path, const Json& object) const;
  void merge_patch(const std::string& path, const Json& patch) const;
  /// An object that is already gone is no error.
  void remove(const std::string& path) const;

  /// One attempt at each, side by side. Has the texts of those that succeeded, by path.
  std::map<std::string, std::string> try_reading(const Strings& paths) const;
  /// Sends objects with their paths side by side, and repeats only a request that the server may not have finished. Has
  /// null for each that is left to `apply`.
  std::vector<Json> try_applying(const std::vector<std::pair<std::string, Json>>& objects) const;

  /// One attempt. Throws `ConnectionError` where another may succeed, and otherwise `ApiError`.
  std::string call(const std::string& method, const std::string& path, const std::string& content_type = {},
                   const std::optional<std::string>& body = {}, Detail detail = Detail::whole) const;

 private:
  HttpRequest request_for(const std::string& method, const std::string& path, const std::string& content_type = {},
                          const std::optional<std::string>& body = {}, Detail detail = Detail::whole) const;
  std::optional<Json> get(const std::string& path, Detail detail) const;
  Json replace(const std::string& path, Json object) const;
  std::string call_patiently(const std::string& method, const std::string& path, const std::string& content_type = {},
                             const std::optional<std::string>& body = {}, Detail detail = Detail::whole) const;

  std::string url_;
  Endpoint endpoint_;
  TlsCredentials credentials_;
  Duration patience_;
};

}  // namespace k8slab
