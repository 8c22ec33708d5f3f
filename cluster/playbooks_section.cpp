#include "cluster/sections.h"

namespace k8slab {

void read_playbooks(const Field& root, Cluster& cluster) {
  for (const auto& field : root["playbooks"].items()) {
    if (field.is_map()) field.allow_keys({"file", "builtin", "when", "vars"});
    Playbook playbook{.variables = field["vars"].tree()};
    if (field["vars"] && !field["vars"].is_map()) field["vars"].fail("expected keys with values");
    playbook.before_bootstrap = field["when"].choice({"before-bootstrap", "after-bootstrap"}, "") == "before-bootstrap";
    if (field["builtin"]) {
      if (field["file"]) field.fail("give file or builtin, not both");
      playbook.file = field["builtin"].choice(shipped_playbooks, "");
    } else if (const Source source = read_source(field, "file"); source.is_url() && !source.location.empty()) {
      field.fail("expected the path of a playbook");
    } else {
      playbook.file = source.location;
    }
    cluster.playbooks.push_back(playbook);
  }
}

}  // namespace k8slab
