#include "kube/client.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/tasks.h"
#include "core/yaml.h"
#include "kube/kubeconfig.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

std::string reason_in(const HttpResponse& response) {
  if (auto message = text_at(Json::parse(response.body, nullptr, false), "/message"); !message.empty()) {
    return message;
  }
  // A health endpoint lists every check; the failed ones start with [-].
  Strings failed = split(response.body, '\n');
  std::erase_if(failed, [](const auto& line) { return !line.starts_with("[-]"); });
  return failed.empty() ? tail(response.body, 1) : join(failed, "; ");
}

}  // namespace

KubeClient::KubeClient(std::string url, Endpoint endpoint, TlsCredentials credentials, Duration patience)
    : url_(std::move(url)), endpoint_(std::move(endpoint)), credentials_(std::move(credentials)), patience_(patience) {}

Json KubeClient::kubeconfig() const {
  Json config = make_kubeconfig("k8slab", endpoint_.https_url(), credentials_);
  // The API's own address is IPv4, so the only colons are the scheme's and the port's.
  config["clusters"][0]["cluster"]["tls-server-name"] = split(split(url_, '/').back(), ':').front();
  return config;
}

std::string KubeClient::call(const std::string& method, const std::string& path, const std::string& content_type,
                             const std::optional<std::string>& body) const {
  auto response = send({.url = url_ + path,
                        .method = method,
                        .headers = {"Accept: application/json, */*", "Content-Type: " + content_type},
                        .body = body,
                        .tls = credentials_,
                        .connect_to = endpoint_,
                        .keep_connection = true,
                        .timeout = std::clamp<Duration>(patience_, 5s, 60s)});
  if (response.ok()) return std::move(response.body);
  const auto message =
      fmt::format("{} {}: HTTP {}: {}", method, printable_url(path), response.status, reason_in(response));
  if (response.status >= 500 || response.status == 429) throw ConnectionError(message);
  throw ApiError(response.status, message);
}

std::string KubeClient::call_patiently(const std::string& method, const std::string& path,
                                       const std::string& content_type, const std::optional<std::string>& body) const {
  std::string answer;
  int attempts = 0;
  wait_until("the Kubernetes API", patience_, [&]() -> Pending {
    try {
      ++attempts;
      answer = call(method, path, content_type, body);
      return {};
    } catch (const ApiError& error) {
      // An attempt that the server did not finish can hold a Service's port or address for some minutes.
      if (attempts == 1 || !contains(error.message, "is already allocated")) throw;
      return error.message;
    }
  });
  return answer;
}

std::optional<Json> KubeClient::get(const std::string& path) const {
  try {
    return Json::parse(call_patiently("GET", path));
  } catch (const ApiError& error) {
    if (error.status != 404) throw;
    return std::nullopt;
  }
}

Json KubeClient::list(const std::string& path) const {
  return field_at(get(path).value_or(Json()), "/items");
}

void KubeClient::apply(const std::string& path, const Json& object) const {
  call_patiently("PATCH", path + "?fieldManager=k8slab&force=true", "application/apply-patch+yaml", to_yaml(object));
}

void KubeClient::merge_patch(const std::string& path, const Json& patch) const {
  call_patiently("PATCH", path, "application/merge-patch+json", patch.dump());
}

void KubeClient::remove(const std::string& path) const {
  try {
    call_patiently("DELETE", path + "?propagationPolicy=Background");
  } catch (const ApiError& error) {
    if (error.status != 404) throw;
  }
}

}  // namespace k8slab
