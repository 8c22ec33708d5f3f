#include "kube/client.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/go_yaml.h"
#include "core/progress.h"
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

constexpr std::size_t requests_at_once = 16;
constexpr const char* apply_type = "application/apply-patch+yaml";
/// Applying refuses unknown fields in any case. Validation would only parse the body again, to look for repeated keys.
constexpr const char* apply_options = "?fieldManager=k8slab&force=true&fieldValidation=Ignore";
constexpr const char* replacing_manager = "k8slab-replace";

/// Null if it was once replaced: what that has set would stay, though the object lacks it now.
Json applied_in(const std::string& response) {
  Json applied = Json::parse(response);
  const bool was_replaced = std::ranges::any_of(applied["metadata"]["managedFields"], [](const Json& entry) {
    return entry.value("manager", "") == replacing_manager;
  });
  if (was_replaced) return nullptr;
  applied["metadata"].erase("managedFields");
  return applied;
}

/// Server-side apply refuses some objects that are valid, such as a pod with two variables of one name.
bool defeats_server_side_apply(const std::string& reason) {
  return contains(reason, "failed to create typed");
}

/// The API also answers 500 for some faults of the request.
bool may_pass(long status, const std::string& reason) {
  const auto says = [&](const char* words) { return contains(reason, words); };
  const bool is_final = defeats_server_side_apply(reason) || says("denied the request") ||
                        says("request is too large") || says("larger than max") || says("failed to convert new object");
  return (status >= 500 || status == 429) && !is_final;
}

/// An attempt that the server did not finish can hold a Service's port or address for some minutes.
bool may_be_held(const ApiError& error) {
  return contains(error.message, "is already allocated");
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

HttpRequest KubeClient::request_for(const std::string& method, const std::string& path, const std::string& content_type,
                                    const std::optional<std::string>& body, Detail detail) const {
  const std::string preferred =
      detail == Detail::whole ? "" : "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, ";
  return {.url = url_ + path,
          .method = method,
          .headers = {"Accept: " + preferred + "application/json, */*", "Content-Type: " + content_type},
          .body = body,
          .tls = credentials_,
          .connect_to = endpoint_,
          .keep_connection = true,
          .timeout = std::clamp<Duration>(patience_, 5s, 60s)};
}

std::map<std::string, std::string> KubeClient::try_reading(const Strings& paths) const {
  std::vector<HttpRequest> requests;
  for (const auto& path : paths) requests.push_back(request_for("GET", path));
  auto responses = send_together(requests, requests_at_once);
  std::map<std::string, std::string> texts;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    if (responses[index].ok()) texts[paths[index]] = std::move(responses[index].body);
  }
  return texts;
}

std::vector<Json> KubeClient::try_applying(const std::vector<std::pair<std::string, Json>>& objects) const {
  std::vector<HttpRequest> requests;
  requests.reserve(objects.size());
  for (const auto& [path, object] : objects)
    requests.push_back(request_for("PATCH", path + apply_options, apply_type, to_go_yaml(object)));
  const auto responses = send_together(requests, requests_at_once);
  std::vector<Json> applied(objects.size());
  for (std::size_t index = 0; index < objects.size(); ++index) {
    const HttpResponse& response = responses[index];
    if (response.ok()) applied[index] = applied_in(response.body);
    if (response.ok() || (response.status != 0 && !may_pass(response.status, reason_in(response)))) continue;
    wait_until("the Kubernetes API", patience_, [&]() -> Pending {
      try {
        applied[index] = apply(objects[index].first, objects[index].second);
        return {};
      } catch (const ApiError& error) {
        return may_be_held(error) ? Pending(error.message) : std::nullopt;
      }
    });
  }
  return applied;
}

std::string KubeClient::call(const std::string& method, const std::string& path, const std::string& content_type,
                             const std::optional<std::string>& body, Detail detail) const {
  auto response = send(request_for(method, path, content_type, body, detail));
  if (response.ok()) return std::move(response.body);
  const std::string reason = reason_in(response);
  const auto message = fmt::format("{} {}: HTTP {}: {}", method, printable_url(path), response.status, reason);
  if (may_pass(response.status, reason)) throw ConnectionError(message);
  throw ApiError(response.status, message, reason);
}

std::string KubeClient::call_patiently(const std::string& method, const std::string& path,
                                       const std::string& content_type, const std::optional<std::string>& body,
                                       Detail detail) const {
  std::string answer;
  int attempts = 0;
  const auto start = Clock::now();
  wait_until("the Kubernetes API", patience_, [&]() -> Pending {
    try {
      ++attempts;
      answer = call(method, path, content_type, body, detail);
      return {};
    } catch (const ApiError& error) {
      if (attempts == 1 || !may_be_held(error)) throw;
      return error.message;
    } catch (const ConnectionError& error) {
      if (since(start) > 2s) show_wait({error.message});
      throw;
    }
  });
  return answer;
}

std::optional<Json> KubeClient::get(const std::string& path) const {
  return get(path, Detail::whole);
}

std::optional<Json> KubeClient::get(const std::string& path, Detail detail) const {
  try {
    return Json::parse(call_patiently("GET", path, {}, {}, detail));
  } catch (const ApiError& error) {
    if (error.status != 404) throw;
    return std::nullopt;
  }
}

Json KubeClient::list(const std::string& path) const {
  return field_at(get(path).value_or(Json()), "/items");
}

std::map<std::string, Json> KubeClient::get_all(const Strings& paths, Detail detail) const {
  std::map<std::string, std::set<std::string>> by_collection;
  for (const auto& path : paths) by_collection[path.substr(0, path.rfind('/'))].insert(path);
  std::map<std::string, Json> found;
  for (const auto& [collection, wanted] : by_collection) {
    if (wanted.size() <= 2) {
      for (const auto& path : wanted) {
        if (auto object = get(path)) found[path] = std::move(*object);
      }
      continue;
    }
    Json listing = get(collection, detail).value_or(Json());
    const std::string kind = text_at(listing, "/kind");
    const std::string version = text_at(listing, "/apiVersion");
    for (auto& item : listing["items"]) {
      const std::string path = collection + "/" + url_encode(text_at(item, "/metadata/name"));
      if (!wanted.contains(path)) continue;
      // The items of a built-in kind do not say what they are.
      item.emplace("kind", kind.substr(0, kind.rfind("List")));
      item.emplace("apiVersion", version);
      found[path] = std::move(item);
    }
  }
  return found;
}

Json KubeClient::apply(const std::string& path, const Json& object) const {
  try {
    Json applied = applied_in(call_patiently("PATCH", path + apply_options, apply_type, to_go_yaml(object)));
    if (!applied.is_null()) return applied;
  } catch (const ApiError& error) {
    if (!defeats_server_side_apply(error.words)) throw;
  }
  return replace(path, object);
}

Json KubeClient::replace(const std::string& path, Json object) const {
  const auto present = get(path);
  if (present) {
    // Controllers keep their own notes in these.
    for (const char* key : {"resourceVersion", "finalizers", "ownerReferences"}) {
      if (present->at("metadata").contains(key)) object["metadata"].emplace(key, Json(present->at("metadata").at(key)));
    }
  }
  const std::string target = fmt::format("{}?fieldValidation=Strict&fieldManager={}",
                                         present ? path : path.substr(0, path.rfind('/')), replacing_manager);
  return Json::parse(call_patiently(present ? "PUT" : "POST", target, "application/json", object.dump()));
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
