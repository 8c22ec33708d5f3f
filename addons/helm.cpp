#include "addons/helm.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/go_yaml.h"
#include "core/log.h"

namespace k8slab {
namespace {

constexpr const char* signature_label = "k8slab-signature";

/// Helm keeps each revision of a release in a Secret.
struct Revision {
  int number = 0;
  std::string status;
  std::string signature;
  std::string path;
};

std::vector<Revision> revisions_of(const KubeClient& api, const Release& release) {
  const std::string secrets = "/api/v1/namespaces/" + release.space + "/secrets";
  std::vector<Revision> revisions;
  for (const auto& secret : api.list(secrets + "?labelSelector=" + url_encode("owner=helm,name=" + release.name))) {
    const auto label = [&](const std::string& name) { return text_at(secret, "/metadata/labels/" + name); };
    revisions.push_back({static_cast<int>(parse_unsigned(label("version")).value_or(0)), label("status"),
                         label(signature_label), secrets + "/" + text_at(secret, "/metadata/name")});
  }
  std::ranges::sort(revisions, {}, &Revision::number);
  return revisions;
}

std::string values_text(const ChartWithValues& chart) {
  Strings documents;
  for (const auto& values : chart.values) documents.push_back(to_go_yaml(values) + "\n");
  return join(documents, "---\n");
}

std::string timeout_option(Duration timeout) {
  return fmt::format("--timeout={}ms", std::max(timeout, Duration(1)).count());
}

}  // namespace

Outcome Helm::run(Strings words, const std::string& input, StringMap variables) const {
  log_debug("helm " + shell_command(words));
  words.insert(words.begin(), program_);
  variables.emplace("KUBECONFIG", "/dev/null");
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const std::string name = split(*entry, '=').front(); name.starts_with("HELM_")) variables[name] = "";
  }
  for (const char* name : {"KUBECACHEDIR", "HELM_CACHE_HOME", "HELM_CONFIG_HOME", "HELM_DATA_HOME", "HELM_PLUGINS"})
    variables[name] = "/proc/nowhere";
  return outcome_of(words, input, variables);
}

std::string Helm::run_on(const KubeClient& api, const Release& release, Strings words, const std::string& what_failed,
                         const std::string& input) const {
  const NamelessFile kubeconfig(api.kubeconfig().dump());
  words.insert(words.end(), {"--namespace", release.space});
  // It needs the user's proxy for a schema that refers to a URL, and must not take it to the cluster.
  const std::string direct =
      environment("NO_PROXY").value_or(environment("no_proxy").value_or("")) + "," + api.endpoint().host;
  Outcome outcome = run(std::move(words), input, {{"KUBECONFIG", kubeconfig.path()}, {"NO_PROXY", direct}});
  if (outcome.exit_code != 0) throw Error(what_failed, "`k8slab up` tries it again.", tail(outcome.errors, 8));
  return std::move(outcome.output);
}

void Helm::package(const Path& folder, const Path& archive) const {
  const Path destination = archive.parent_path() / "packaged";
  if (const Outcome outcome = run({"package", folder, "--destination", destination}); outcome.exit_code != 0)
    throw UsageError("Helm cannot read the chart", "", tail(outcome.errors));
  std::filesystem::rename(std::filesystem::directory_iterator(destination)->path(), archive);
}

Objects Helm::render(const Release& release, const ChartWithValues& chart, Version kubernetes,
                     const Strings& api_versions) const {
  Strings words{"template",   release.name,     chart.archive,  "--namespace",    release.space,
                "--values=-", "--include-crds", "--skip-tests", "--kube-version", kubernetes.str()};
  for (const auto& version : api_versions) words.push_back("--api-versions=" + version);
  const Outcome outcome = run(words, values_text(chart));
  if (outcome.exit_code != 0) {
    throw UsageError(
        "the chart does not render",
        "Check the chart and its `values`. If it asks for a CRD that an earlier add-on brings, list that under "
        "`apiVersions`.",
        tail(replace_all(outcome.errors, "Use --debug flag to render out invalid YAML", "")));
  }
  return parse_rendered(outcome.output, release.key(), release.space);
}

Objects Helm::install(const KubeClient& api, const Release& release, const ChartWithValues& chart,
                      const std::string& signature, const std::function<bool()>& is_whole, Duration timeout) const {
  const std::string label = signature.substr(0, 32);
  if (const auto revisions = revisions_of(api, release); !revisions.empty()) {
    const Revision& last = revisions.back();
    if (last.status == "deployed" && last.signature == label && is_whole())
      return parse_rendered(run_on(api, release, {"get", "manifest", release.name}, "Helm could not read the release"),
                            release.key(), release.space);
    // A Helm that was killed leaves this, and no later one goes past it.
    const bool is_unfinished = last.status.starts_with("pending") || last.status == "uninstalling";
    // Helm would upgrade a release whose installation failed, and so never run its install hooks again.
    const bool was_installed = std::ranges::any_of(
        revisions, [](const Revision& it) { return it.status == "deployed" || it.status == "superseded"; });
    // The objects stay, and are taken up again.
    for (const auto& revision : revisions) {
      if (!was_installed || (is_unfinished && &revision == &last)) api.remove(revision.path);
    }
  }
  // The server refuses unknown fields as it applies them, so Helm need not download its schemas.
  const std::string installed =
      run_on(api, release,
             {"upgrade", release.name, chart.archive, "--install", "--create-namespace", "--values=-", "--reset-values",
              "--server-side=true", "--force-conflicts", "--disable-openapi-validation", "--output=json",
              fmt::format("--labels={}={}", signature_label, label), timeout_option(timeout)},
             "Helm could not install the chart", values_text(chart));
  return parse_rendered(text_at(Json::parse(installed), "/manifest"), release.key(), release.space);
}

void Helm::uninstall(const KubeClient& api, const Release& release, Duration timeout) const {
  // Helm's own --ignore-not-found takes every failure to read the release for its absence.
  if (revisions_of(api, release).empty()) return;
  try {
    run_on(api, release, {"uninstall", release.name, "--wait=legacy", timeout_option(timeout)},
           "Helm could not uninstall the chart");
  } catch (Error& error) {
    // A chart that holds its own namespace takes Helm's record with it, which Helm then fails to delete.
    if (contains(lower(error.evidence), "failed to purge the release") && revisions_of(api, release).empty()) return;
    error.hint =
        fmt::format("`k8slab up` tries it again. If a hook is in the way: helm uninstall {} --namespace {} --no-hooks",
                    release.name, release.space);
    throw;
  }
}

Objects Helm::hooks_of(const KubeClient& api, const Release& release) const {
  std::string text;
  for (const auto& revision : revisions_of(api, release)) {
    text += run_on(api, release, {"get", "hooks", release.name, "--revision", std::to_string(revision.number)},
                   "Helm could not read the release");
  }
  return parse_rendered(text, release.key(), release.space);
}

}  // namespace k8slab
