#pragma once

#include "addons/object_paths.h"
#include "core/journal.h"

namespace k8slab {

/// The journal's record of the objects that one add-on has made, and that go when it goes. One that it only found and
/// changed is never among them.
class Ownership {
 public:
  Ownership(const KubeClient& api, Journal& journal, std::string key);

  /// Call it before the objects are applied, so that they are known even if the run is cut short.
  void claim_if_new(Strings paths);
  void claim(const Strings& paths);
  /// Deletes what the add-on had and has no longer, unless that holds data.
  void keep_only(const Strings& paths);
  /// Deletes all that no other add-on needs, and returns its paths. A namespace passes to one that has objects in it.
  /// The journal knows the add-on until `forget`.
  Strings delete_all();
  void forget();

 private:
  Json of_others() const;
  /// Returns whether it is a namespace that another add-on has objects in, and now has.
  bool pass_on_namespace(const std::string& path);

  const KubeClient& api_;
  Journal& journal_;
  std::string key_;
  Strings paths_;
};

}  // namespace k8slab
