#pragma once

#include "addons/apply.h"
#include "core/journal.h"

namespace k8slab {

/// The journal's record of the objects that one add-on has made, and that go when it goes. One that it only found and
/// changed is never among them.
class Ownership {
 public:
  Ownership(const KubeClient& api, Journal& journal, std::string key);

  /// Call it before the object is applied, so that it is known even if the run is cut short.
  void claim_if_new(const std::string& path);
  void claim(const std::string& path);
  /// Deletes what the add-on had and has no longer, unless that holds data.
  void keep_only(Strings paths);
  /// Deletes all that no other add-on needs, and returns its paths. The journal knows the add-on until `forget`.
  Strings delete_all();
  void forget();

 private:
  Json of_others() const;

  const KubeClient& api_;
  Journal& journal_;
  std::string key_;
  Strings paths_;
};

}  // namespace k8slab
