#include "doctor/trial.h"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/catalogue.h"
#include "core/digest.h"
#include "core/tasks.h"
#include "doctor/embedded.h"
#include "up/job.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;
using enum Finding::Level;

constexpr const char* pods = "/api/v1/namespaces/default/pods";

Json source_entry(const Source& source, const char* key) {
  Json entry{{key, source.location}};
  if (!source.sha256.empty()) entry["sha256"] = source.sha256;
  return entry;
}

ClusterFile trial_file(const Cluster& model, const Path& folder) {
  write_file(folder / "trial.yaml", embedded::trial_yaml);
  const Host& host = model.hosts.front();
  const Addon& cni = model.kubernetes.cni;
  Json file{{"name", "doctor-" + random_digits(6)},
            {"distro", model.traits().name},
            {"image", catalogue().at("images").find(model.image_name) != nullptr
                          ? Json(model.image_name)
                          : source_entry(model.image, model.image.is_url() ? "url" : "path")},
            {"libvirt", {{"uri", host.uri}, {"pool", host.pool}, {"accel", to_string(host.accel)}}},
            {"mirrors", model.mirrors},
            {"kubernetes", {{"version", model.kubernetes.version.str()}}},
            {"nodes", Json::array({{{"role", "control-plane"}}, {{"role", "worker"}, {"cpus", 1}}})},
            {"addons", Json::array({{{"manifest", "trial.yaml"}}})}};
  if (cni.name != "none") file["kubernetes"]["cni"] = cni.as_written();
  if (model.distro == Distro::talos) file["talos"]["version"] = model.talos_version.str();
  if (!model.tuning.empty()) file["tuning"] = model.tuning;
  // The model's variables have been expanded already.
  return {folder / "cluster.yaml", replace_all(to_yaml(file), "${", "$${")};
}

struct Question {
  std::string check;
  std::string host;
  std::string proves;
  std::string advice;
};

/// A pod on the worker asks the server at `question.host` until it answers.
Finding ask(const ExistingCluster& cluster, const Json& server, const Question& question, Deadlines deadline,
            Reporter& reporter) {
  const KubeClient api = cluster.api(deadline(1min));
  const std::string name = "ask-" + replace_all(lower(question.check), " ", "-");
  const std::string path = fmt::format("{}/{}", pods, name);
  const Json container{{"name", "ask"},
                       {"image", field_at(server, "/spec/containers/0/image")},
                       {"command", Strings{"sh", "-c", "until wget -qO- -T 10 \"$0\" | grep answered; do sleep 1; done",
                                           "http://" + question.host + ":8080/"}}};
  const Json spec{{"nodeName", cluster.instances.back().guest.name},
                  {"restartPolicy", "Never"},
                  {"containers", Json::array({container})}};
  try {
    run_step(reporter, question.check, "ask from a pod on the worker", [&] {
      api.apply(path, {{"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", {{"name", name}}}, {"spec", spec}});
      wait_until("an answer from " + question.host, deadline(1min), [&]() -> Pending {
        const std::string phase = text_at(api.get(path).value_or(Json()), "/status/phase");
        if (phase == "Succeeded") return {};
        return phase == "Running" ? "the pod says: " + tail(api.call("GET", path + "/log?tailLines=1"), 1)
                                  : "the pod is " + phase;
      });
    });
    return {question.check, ok, question.proves};
  } catch (const Error& error) {
    return {question.check, problem, error.message, question.advice};
  }
}

std::vector<Finding> try_traffic(const ExistingCluster& cluster, Deadlines deadline, Reporter& reporter) {
  const KubeClient api = cluster.api(deadline(1min));
  const Json server = field_at(api.list(std::string(pods) + "?labelSelector=app%3Dtrial"), "/0");
  const Json service = api.get("/api/v1/namespaces/default/services/trial").value_or(Json());
  const std::vector<Question> questions{
      {"pod network", text_at(server, "/status/podIP"), "a pod on the worker reaches one on the control plane",
       "Check that the host's firewall lets bridged traffic through."},
      {"Service", text_at(service, "/spec/clusterIP"), "it also does through a Service",
       "Read kube-proxy's log in the report."},
      {"DNS", "trial.default.svc.cluster.local", "it also does by the Service's name",
       "Read CoreDNS's log in the report."}};
  std::vector<Finding> findings(questions.size());
  for_each_parallel(questions, [&](const Question& question) {
    findings[&question - questions.data()] = ask(cluster, server, question, deadline, reporter);
  });
  return findings;
}

Finding check_nothing_is_left(const Target& target) {
  if (marks_of(connect_to(target.hosts), target.name).empty()) return {"clean-up", ok, "nothing of it is left"};
  return {"clean-up", problem, "libvirt still has parts of " + target.name, "k8slab down " + target.name};
}

}  // namespace

std::vector<Finding> run_trial(const Cluster& model, const Path& logs, std::optional<Duration> timeout,
                               Reporter& reporter) {
  const TemporaryFolder folder;
  const ClusterFile file = trial_file(model, folder.path());
  const Cluster wanted = resolve(file);
  const Job job{.request = {.target = {wanted.name, wanted.hosts}, .file = file, .timeout = timeout},
                .logs = {logs},
                .advice_when_gone = "Read the logs in the report. --timeout gives each step longer."};
  const auto start = Clock::now();
  std::vector<Finding> findings;
  const auto attempt = [&](const std::string& check, const Task& work) {
    try {
      work();
    } catch (const Error& error) {
      findings.push_back({check, problem, trim(error.message + "\n" + error.evidence), error.hint});
    }
  };
  attempt("cluster", [&] {
    run_job(job, reporter, [&](const ExistingCluster& cluster, WantedLogs& /*logs*/) {
      findings.push_back(
          {"cluster", ok,
           fmt::format("two nodes of Kubernetes {} on {} were Ready in {}", model.kubernetes.version.str(),
                       printable_url(model.image_name), format_duration(since(start)))});
      std::ranges::move(try_traffic(cluster, cluster.deadlines(timeout), reporter), std::back_inserter(findings));
      return is_fit(findings) ? 0 : 1;
    });
  });
  attempt("clean-up", [&] { findings.push_back(check_nothing_is_left(job.request.target)); });
  return findings;
}

}  // namespace k8slab
