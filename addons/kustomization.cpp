#include "addons/kustomization.h"

#include <set>

#include "cluster/addon.h"
#include "core/digest.h"
#include "core/error.h"
#include "core/go_yaml.h"
#include "core/process.h"
#include "images/download.h"

namespace k8slab {
namespace {

/// Takes any value that names a file or a base for an input, which holds for whatever fields kustomize may gain.
class KustomizationInputs {
 public:
  void add_folder(const Path& folder) {
    if (const auto file = kustomization_file(folder)) add_file(*file, folder, true);
  }

  Strings digests;

 private:
  void add_file(const Path& file, const Path& root, bool names_others) {
    if (!seen_.insert(std::filesystem::canonical(file)).second) return;
    digests.push_back(hash_file(file));
    if (!names_others) return;
    for (const auto& document : parse_go_yaml(read_file(file), file)) add_named(document, root, false);
  }

  void add_named(const YamlNode& node, const Path& root, bool are_plugins) {
    for (std::size_t i = 0; i < node.items.size(); ++i) {
      const std::string key = node.keys.empty() ? "" : node.keys[i].text;
      add_named(node.items[i], root,
                are_plugins || key == "transformers" || key == "generators" || key == "replacements");
    }
    // An absolute path is one in a container; kustomize reads none.
    if (node.text.empty() || node.text.starts_with('/') || contains(node.text, "=/")) return;
    // A generator's file may be given as KEY=PATH.
    for (const Path& path : {root / node.text, root / node.text.substr(node.text.find('=') + 1)}) {
      if (std::error_code ignored; std::filesystem::is_regular_file(path, ignored)) add_file(path, root, are_plugins);
      add_folder(path);
    }
  }

  std::set<Path> seen_;
};

}  // namespace

std::string kustomization_digest(const Path& folder) {
  KustomizationInputs inputs;
  inputs.add_folder(folder);
  return sha256(join(inputs.digests, "\n"));
}

Objects build_kustomization(const Path& kustomize, const Path& folder) {
  const Outcome built = outcome_of({kustomize, "build", folder});
  if (built.exit_code != 0) {
    throw UsageError("the kustomization in " + folder.string() + " does not build",
                     contains(built.errors, "--enable-helm") ? "Make its chart an add-on of its own, with `chart:`."
                                                             : "Correct what kustomize says above, and run this again.",
                     tail(built.errors));
  }
  return parse_manifest(built.output, "the build of " + folder.string());
}

}  // namespace k8slab
