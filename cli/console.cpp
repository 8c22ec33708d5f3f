#include "virt/console.h"

#include "cli/selection.h"

namespace k8slab {

int console_command(const Options& options, Reporter& reporter) {
  std::string uri;
  std::string domain;
  {
    const Lab lab(select_cluster(options));
    const Member& member = lab.member(lower(options.node));
    if (member.power == Power::off)
      throw Error(member.node.name + " is stopped", "Start it with `k8slab start " + lab.folder.cluster() + "`.");
    uri = member.site->host.uri;
    domain = member.node.domain;
  }
  reporter.note("attached to " + domain + "; Enter shows a prompt, and Ctrl-] leaves");
  attach_console(uri, domain);
  return 0;
}

}  // namespace k8slab
