#include "images/mirrors.h"

#include "core/http.h"

namespace k8slab {

std::string mirrored_url(const StringMap& mirrors, const std::string& url) {
  std::string result = url;
  // In sorted order, a longer prefix of the same URL comes later.
  for (const auto& [prefix, mirror] : mirrors) {
    if (url == prefix || url.starts_with(prefix + "/")) result = mirror + url.substr(prefix.size());
  }
  return result;
}

bool includes_api_path(const std::string& mirror) {
  return contains(mirror + "/", "/v2/");
}

std::string registry_host(const std::string& registry) {
  return registry == "docker.io" ? "registry-1.docker.io" : registry;
}

std::string registry_api(const StringMap& mirrors, const std::string& registry) {
  if (const auto mirror = mirrors.find(registry); mirror != mirrors.end()) {
    return mirror->second + (includes_api_path(mirror->second) ? "" : "/v2");
  }
  return mirrored_url(mirrors, "https://" + registry_host(registry) + "/v2");
}

StringMap registry_mirrors_for_nodes(const StringMap& mirrors) {
  StringMap registries = mirrors;
  std::erase_if(registries, [](const auto& entry) {
    const std::string url = lower(printable_url(entry.second));
    return contains(entry.first, "://") || contains(url, "://127.") || contains(url, "://localhost") ||
           contains(url, "://[::1]");
  });
  return registries;
}

}  // namespace k8slab
