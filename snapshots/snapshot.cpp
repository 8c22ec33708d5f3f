#include "snapshots/snapshot.h"

#include <fmt/format.h>

#include "cluster/field.h"
#include "core/stored.h"
#include "core/yaml.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

constexpr int index_version = 3;

void read_index(const Json& stored, Snapshot& snapshot) {
  snapshot.saved = stored.at("saved");
  snapshot.journal = stored.at("journal");
  snapshot.filter_definitions = stored.value("filterDefinitions", StringMap());
  for (const auto& [domain, machine] : stored.at("machines").items()) {
    snapshot.machines[domain] = {machine.at("definition"),
                                 machine.at("disks"),
                                 machine.at("filters"),
                                 machine.value("running", ""),
                                 machine.value("cpu", text_at(stored, "/heritage/cpu")),
                                 machine.value("readyBoot", ""),
                                 std::nullopt,
                                 machine.value("copied", "an earlier release of k8slab saved it")};
    if (machine.contains("pages"))
      snapshot.machines[domain].pages = {machine["pages"].at("count"), machine["pages"].at("extents")};
  }
  snapshot.has_proven_seals = stored.value("provenSeals", false);
  snapshot.is_of_a_failure = stored.value("failure", false);
  const Json seals = stored.value("seals", Json::object());
  for (const auto& [name, seal] : seals.items()) snapshot.seals[name] = {seal.at("bytes"), seal.at("sha256")};
  if (!stored.contains("heritage")) return;
  const Json& heritage = stored["heritage"];
  snapshot.heritage = {{heritage.at("secrets").get<StringMap>()},
                       heritage.at("cluster"),
                       heritage.at("networks"),
                       heritage.at("arch"),
                       heritage.at("cpu"),
                       heritage.value("file", "")};
}

}  // namespace

Strings Snapshot::domains() const {
  Strings names;
  for (const auto& [domain, machine] : machines) names.push_back(domain);
  return names;
}

Strings Snapshot::fixed_volumes(const std::string& domain) const {
  Strings volumes = machines.at(domain).disks;
  if (machines.at(domain).pages) volumes.insert(volumes.end(), {memory_volume_of(domain), pin_volume_of(domain)});
  return volumes;
}

std::string index_text(const Snapshot& snapshot) {
  Json stored{{"version", index_version},
              {"saved", snapshot.saved},
              {"journal", snapshot.journal},
              {"provenSeals", snapshot.has_proven_seals},
              {"failure", snapshot.is_of_a_failure},
              {"filterDefinitions", snapshot.filter_definitions}};
  for (const auto& [domain, machine] : snapshot.machines) {
    stored["machines"][domain] = {{"definition", machine.definition}, {"disks", machine.disks},
                                  {"filters", machine.filters},       {"running", machine.running},
                                  {"cpu", machine.cpu_signature},     {"readyBoot", machine.ready_boot},
                                  {"copied", machine.reason_for_copy}};
    if (const auto& pages = machine.pages)
      stored["machines"][domain]["pages"] = {{"count", pages->count}, {"extents", pages->extents}};
  }
  for (const auto& [name, seal] : snapshot.seals)
    stored["seals"][name] = {{"bytes", seal.length}, {"sha256", seal.sha256}};
  if (const auto& heritage = snapshot.heritage) {
    stored["heritage"] = {{"secrets", heritage->secrets.values},
                          {"cluster", heritage->cluster},
                          {"networks", heritage->networks},
                          {"arch", heritage->arch},
                          {"cpu", heritage->cpu_signature}};
    if (!heritage->file.empty()) stored["heritage"]["file"] = heritage->file;
  }
  return stored.dump();
}

Snapshot parse_index(const std::string& name, const std::string& cluster, const std::string& text,
                     const std::string& source, const std::string& remedy) {
  Snapshot snapshot{name, cluster};
  parse_stored(text, source, index_version, remedy, [&](const Json& stored) { read_index(stored, snapshot); });
  if (snapshot.machines.empty()) throw Damaged(source + " is damaged: it lists no node", remedy);
  return snapshot;
}

std::string advice_to_delete(const Snapshot& snapshot) {
  return fmt::format("Remove it with `k8slab snapshot delete {} {}`.", snapshot.name, snapshot.cluster);
}

std::string snapshot_name(const std::string& given) {
  if (is_dns_label(lower(given))) return lower(given);
  throw UsageError(fmt::format("\"{}\": a snapshot's name has letters, digits and inner hyphens", given));
}

}  // namespace k8slab
