#pragma once

#include <vector>

#include "core/json.h"
#include "core/text.h"

namespace k8slab {

using Objects = std::vector<Json>;

/// The objects of a YAML stream, with each `List` replaced by its items.
Objects parse_manifest(std::string_view text, const std::string& source);

/// The same for what Helm has rendered, which it has checked itself, and whose hooks may have no name. An object that
/// names no namespace gets `space`.
Objects parse_rendered(std::string_view text, const std::string& source, const std::string& space);

/// Every container and init container in the objects' pods and pod templates.
std::vector<Json*> containers_in(Objects& objects);

/// Throw if the manifest has no such thing, as when upstream has renamed it.
Json& find_object(Objects& objects, const std::string& kind, const std::string& name);
Json& find_container(Objects& objects, const std::string& name);

void set_variable(Json& container, const std::string& name, const std::string& value);

}  // namespace k8slab
