#pragma once

#include <map>
#include <vector>

#include "core/json.h"
#include "core/text.h"

namespace k8slab {

using Objects = std::vector<Json>;

/// Where each object was written, as FILE:LINE, by its key.
using Origins = std::map<std::string, std::string>;
std::string key_of(const Json& object);

/// The objects of a YAML or JSON stream, as kubectl would send them, with each list replaced by its items.
Objects parse_manifest(std::string_view text, const std::string& source, Origins* origins = nullptr);

/// The same for what Helm has rendered, which it has checked itself, and whose hooks may have no name. An object that
/// names no namespace gets `space`.
Objects parse_rendered(std::string_view text, const std::string& source, const std::string& space);

/// Every container and init container in the pods and pod templates of built-in kinds.
std::vector<Json*> containers_in(Objects& objects);
/// Also what is shaped like one in a custom resource. These must not be edited.
std::vector<Json*> likely_containers_in(Objects& objects);

/// Throw if the manifest has no such thing, as when upstream has renamed it.
Json& find_object(Objects& objects, const std::string& kind, const std::string& name);
Json& find_container(Objects& objects, const std::string& name);

void set_variable(Json& container, const std::string& name, const std::string& value);

}  // namespace k8slab
