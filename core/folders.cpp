#include "core/folders.h"

#include <fmt/format.h>

#include "core/error.h"
#include "core/text.h"

namespace k8slab {
namespace {

Path xdg_folder(const char* variable, const char* fallback, const char* name_in_k8slab_home) {
  if (const auto home = environment("K8SLAB_HOME"))
    return std::filesystem::absolute(expand_home(*home)) / name_in_k8slab_home;
  return expand_home(environment(variable).value_or(fallback)) / "k8slab";
}

}  // namespace

Path expand_home(std::string_view path) {
  if (path != "~" && !path.starts_with("~/")) return path;
  const auto home = environment("HOME");
  if (!home) throw Error(fmt::format("cannot expand {}: HOME is not set", path), "Set HOME, or K8SLAB_HOME.");
  return *home + std::string(path.substr(1));
}

Path cache_folder() {
  return xdg_folder("XDG_CACHE_HOME", "~/.cache", "cache");
}

Path state_folder() {
  return xdg_folder("XDG_STATE_HOME", "~/.local/state", "state");
}

}  // namespace k8slab
