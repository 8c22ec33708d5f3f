#include "logs/objects.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/digest.h"

namespace k8slab {
namespace {

constexpr std::size_t shortest_telling_value = 6;

std::string first_text(const Json& object, std::initializer_list<const char*> pointers) {
  for (const char* pointer : pointers) {
    if (std::string text = text_at(object, pointer); !text.empty()) return text;
  }
  return "";
}

}  // namespace

Strings listable_paths(const KubeClient& api) {
  Strings versions{"/api/v1"};
  for (const auto& group : field_at(api.get("/apis").value_or(Json()), "/groups"))
    versions.push_back("/apis/" + text_at(group, "/preferredVersion/groupVersion"));
  Strings paths;
  for (const auto& [version, text] : api.try_reading(versions)) {
    for (const auto& resource : field_at(Json::parse(text, nullptr, false), "/resources")) {
      const std::string name = text_at(resource, "/name");
      const Json verbs = field_at(resource, "/verbs");
      if (name != "events" && !contains(name, "/") && std::count(verbs.begin(), verbs.end(), "list") > 0)
        paths.push_back(fmt::format("{}/{}", version, name));
    }
  }
  return paths;
}

Json fit_for_logs(Json items, const std::string& path) {
  for (auto& item : items) {
    if (!field_at(item, "/metadata").is_object()) continue;
    Json& metadata = item["metadata"];
    metadata.erase("managedFields");
    if (metadata.contains("annotations"))
      metadata["annotations"].erase("kubectl.kubernetes.io/last-applied-configuration");
    if (path == "/api/v1/secrets") {
      // Some tools keep a copy of the values in an annotation.
      for (Json* values : {&item["data"], &item["metadata"]["annotations"]})
        std::fill(values->begin(), values->end(), "(secret)");
    }
    if (!path.ends_with("/customresourcedefinitions")) continue;
    for (auto& version : item["spec"]["versions"]) version.erase("schema");
  }
  return items;
}

Strings telling_values(const Json& secrets) {
  std::set<std::string> values;
  for (const auto& secret : secrets) {
    // Most of such a Secret's values are public, and `redacted` knows the token by its shape.
    const std::string type = text_at(secret, "/type");
    if (type == "bootstrap.kubernetes.io/token" || type == "kubernetes.io/service-account-token") continue;
    for (const auto& encoded : field_at(secret, "/data")) {
      const std::string value = trim(from_base64(scalar_text(encoded)).value_or(""));
      if (value.size() < shortest_telling_value) continue;
      const std::string in_json = Json(as_utf8(value)).dump();
      values.insert({value, scalar_text(encoded), in_json.substr(1, in_json.size() - 2)});
    }
  }
  // One may be a part of another.
  Strings longest_first(values.begin(), values.end());
  std::ranges::stable_sort(longest_first, std::greater(), &std::string::size);
  return longest_first;
}

std::string events_text(const Json& events) {
  Strings lines;
  for (const auto& event : events) {
    Strings columns{first_text(event, {"/series/lastObservedTime", "/lastTimestamp", "/metadata/creationTimestamp"})};
    for (const char* field :
         {"/type", "/involvedObject/kind", "/involvedObject/namespace", "/involvedObject/name", "/reason", "/message"})
      columns.push_back(text_at(event, field));
    if (const auto count = parse_unsigned(first_text(event, {"/series/count", "/count"})).value_or(1); count > 1)
      columns.push_back(fmt::format("({} times since {})", count, text_at(event, "/metadata/creationTimestamp")));
    lines.push_back(join(columns, " ") + "\n");
  }
  std::ranges::sort(lines);
  return join(lines, "");
}

}  // namespace k8slab
