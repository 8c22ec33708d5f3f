#include "bootstrap/talos/documents.h"

#include <algorithm>

#include "bootstrap/talos/patches.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

struct NewerForm {
  std::string kind;
  Version since;
  /// The main document's fields that it stands for. k8slab sets only the first.
  Strings fields;
  Json (*convert)(const Json& value);
};

Json hostname_config(const Json& hostname) {
  return {{"hostname", hostname}};
}

Json time_sync_config(const Json& time) {
  if (time.contains("disabled")) return {{"enabled", false}};
  Json config{{"bootTimeout", time.at("bootTimeout")}};
  if (time.contains("servers")) config["ntp"]["servers"] = time.at("servers");
  return config;
}

Json resolver_config(const Json& servers) {
  Json config;
  for (const auto& address : servers) config["nameservers"].push_back({{"address", address}});
  return config;
}

std::vector<NewerForm> newer_forms() {
  return {{"HostnameConfig",
           {1, 12, 0},
           {"/machine/network/hostname", "/machine/features/stableHostname"},
           hostname_config},
          {"TimeSyncConfig", {1, 12, 0}, {"/machine/time"}, time_sync_config},
          {"ResolverConfig",
           {1, 12, 0},
           {"/machine/network/nameservers", "/machine/network/searchDomains", "/machine/network/disableSearchDomain"},
           resolver_config}};
}

/// Otherwise an upgrade under BIOS drops the schematic's kernel arguments. Talos then ignores the configuration's own.
void keep_the_images_kernel_arguments(Json& config, const std::vector<Json>& patches, Version talos) {
  const Json install = field_at(config, "/machine/install");
  const auto replaces_install = [](const Json& patch) { return text_at(patch, "/kind") == "UnattendedInstallConfig"; };
  if (talos < Version{1, 12, 0} || install.contains("extraKernelArgs") || install.contains("grubUseUKICmdline") ||
      std::ranges::any_of(patches, replaces_install))
    return;
  config["machine"]["install"]["grubUseUKICmdline"] = true;
}

}  // namespace

std::vector<Json> patched_documents(std::vector<Json> documents, const std::vector<Json>& patches, Version talos) {
  const Json unpatched = documents.front();
  for (const auto& patch : patches) {
    if (!patch.contains("kind")) apply_talos_patch(documents, patch);
  }
  keep_the_images_kernel_arguments(documents.front(), patches, talos);
  for (const auto& form : newer_forms()) {
    const auto is_patched = [&](const std::string& field) {
      return field_at(documents.front(), field) != field_at(unpatched, field);
    };
    const Json value = field_at(unpatched, form.fields.front());
    if (talos < form.since || value.is_null() || std::ranges::any_of(form.fields, is_patched)) continue;
    const Json::json_pointer older(form.fields.front());
    documents.front()[older.parent_pointer()].erase(older.back());
    documents.push_back({{"apiVersion", "v1alpha1"}, {"kind", form.kind}});
    documents.back().update(form.convert(value));
  }
  for (const auto& patch : patches) {
    if (patch.contains("kind")) apply_talos_patch(documents, patch);
  }
  return documents;
}

}  // namespace k8slab
