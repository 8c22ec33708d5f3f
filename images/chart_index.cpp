#include "images/chart_index.h"

#include <fmt/format.h>

#include "cluster/catalogue.h"
#include "core/digest.h"
#include "core/error.h"
#include "core/go_yaml.h"
#include "core/http.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

Source archive_of(const Json& entry, const std::string& repository) {
  const std::string digest = replace_all(text_at(entry, "/digest"), "sha256:", "");
  std::string link = text_at(entry, "/urls/0");
  // Only a relative link keeps the repository's login, which Helm sends to any URL of the same server.
  const std::string root = resolve_url(printable_url(repository), "/");
  if (link.starts_with(root)) link = "/./" + link.substr(root.size());
  return {.location = resolve_url(repository + "/", link), .sha256 = is_sha256(digest) ? digest : ""};
}

}  // namespace

Source find_in_index(const Chart& chart, std::string_view index) {
  const std::string& name = chart.source.location;
  const std::string repository = printable_url(chart.repository);
  const Error is_none(repository + " is not a chart repository",
                      "`repository` is the URL that `helm repo add` takes. It has an index.yaml below it.");
  YamlNode root;
  try {
    auto documents = parse_go_yaml(index, "index.yaml", {.bytes = 64 * MiB, .nodes = 5'000'000});
    if (!documents.empty()) root = std::move(documents.front());
  } catch (const UsageError& error) {
    throw Error(is_none.message + ": " + error.message, is_none.hint);
  }
  const YamlNode* entries = root.find("entries");
  if (entries == nullptr) throw is_none;
  const YamlNode* releases = entries->find(name);
  if (releases == nullptr) {
    const auto meant = nearest(name, keys_of(*entries));
    throw Error(fmt::format("{} has no chart named {}", repository, name),
                meant ? fmt::format("Did you mean \"{}\"?", *meant) : "Check `chart` and `repository`.");
  }
  Strings newest;
  for (const auto& release : releases->items) {
    const Json entry = to_tree(release);
    const std::string version = text_at(entry, "/version");
    if (is_same_chart_version(version, chart.version)) return archive_of(entry, chart.repository);
    if (newest.size() < 5) newest.push_back(version);
  }
  throw Error(fmt::format("{} has no version {} of {}", repository, chart.version, name),
              fmt::format("Its newest are {}.", join(newest, ", ")));
}

}  // namespace k8slab
