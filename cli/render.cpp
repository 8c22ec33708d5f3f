#include "up/render.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/output_file.h"
#include "cli/selection.h"
#include "core/digest.h"
#include "core/stored.h"
#include "images/release_tags.h"

namespace k8slab {
namespace {

struct RenderArguments : ClusterArguments {
  std::string out;
};

/// Lists the digest of each file that was rendered into its folder.
constexpr const char* rendered_list = ".k8slab-rendered.json";

/// Release 0.1.0 wrote no list, so its folders are known by the marks of their domains.
bool has_a_rendered_domain(const Path& out, const Documents& documents) {
  return std::ranges::any_of(documents, [&](const auto& document) {
    const Path file = out / document.first;
    return file.filename() == "domain.xml" && std::filesystem::exists(file) && contains(read_file(file), "urn:k8slab");
  });
}

/// Writes nothing unless every file that it would replace is as `render` left it.
void write_rendered(const Path& out, const Documents& documents) {
  std::map<std::string, std::set<std::string>> digests;
  read_stored(out / rendered_list, 1, "Render into a new folder.",
              [&](const Json& stored) { stored.at("files").get_to(digests); });
  const bool is_unlisted = digests.empty() && has_a_rendered_domain(out, documents);
  for (const auto& [name, content] : documents) {
    std::set<std::string>& known = digests[name];
    // The present digest stays in the list, in case this run is cut short.
    std::set<std::string> next{sha256(content)};
    expect_output(out / name, "as `k8slab render` wrote it", [&](const Path& file) {
      const std::string present = sha256(read_file(file, GiB));
      next.insert(present);
      return is_unlisted || known.contains(present);
    });
    known = next;
  }
  if (!std::filesystem::exists(out)) make_private_folder(out);
  write_stored(out / rendered_list, 1, {{"files", digests}});
  for (const auto& [name, content] : documents) write_file(out / name, content);
}

int render_command(const RenderArguments& arguments, Reporter& reporter) {
  const Cluster cluster = with_its_own_tags(resolve(select_file(arguments)), reporter);
  for (const auto& warning : cluster.warnings) reporter.warn(warning);
  Platform platform = local_platform();
  if (const Accel accel = cluster.hosts.front().accel; accel != Accel::automatic) platform.kvm = accel == Accel::kvm;

  // A cluster that exists is shown with its own keys; any other gets keys that nothing else will use.
  const ClusterFolder folder(cluster.name);
  const auto record = folder.record();
  Secrets secrets = record && record->distro() == cluster.distro ? folder.secrets() : Secrets();
  const Path out = arguments.out;
  const Documents documents = render(cluster, secrets, platform, record ? record->id : "");
  write_rendered(out, documents);
  Strings written;
  for (const auto& [name, content] : documents) written.push_back(out / name);
  if (arguments.json) {
    print_json({{"files", written}});
  } else {
    print(fmt::format("wrote {} to {}; some hold private keys", counted(written.size(), "file"), out.string()));
  }
  return 0;
}

}  // namespace

void add_render_command(CommandLine& line) {
  auto [command, arguments] =
      line.add("render", "Write every generated document, touching neither libvirt nor the network", render_command,
               "cluster.yaml --out rendered");
  take_file(command, arguments);
  command.option("-o,--out", "DIR", arguments.out, "The folder to write to")->required();
}

}  // namespace k8slab
