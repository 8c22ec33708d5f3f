#include <fmt/format.h>

#include "bootstrap/runtimes/runtime.h"
#include "bootstrap/ssh/keys.h"
#include "core/archive.h"
#include "core/digest.h"
#include "core/process.h"
#include "guest/ssh.h"
#include "images/saved_images.h"
#include "nodes/embedded.h"
#include "nodes/link/agent.h"
#include "nodes/link/link.h"

namespace k8slab {
namespace {

using namespace std::chrono_literals;

/// Through the agent, which needs no network and no login, wherever that can do it; and otherwise over SSH.
class ShellLink : public GuestLink, LinkEnds {
 public:
  explicit ShellLink(const LinkEnds& ends) : LinkEnds(ends) {}

  std::string boot_id() override {
    const bool asks_agent = instance.mark.agent == Agent::scripts && is_listening();
    const std::string said =
        asks_agent ? AgentCall(instance, deadline(6s)).run(embedded::boot_id_sh) : run_script(embedded::boot_id_sh);
    const std::string last_line = tail(said, 1);
    if (!last_line.starts_with("boot ")) throw ConnectionError("it is starting or shutting down");
    return split(last_line, ' ').back();
  }

  void expect_listener() override {
    if (instance.mark.agent != Agent::none && !is_listening()) throw Error("its agent is not running");
  }

  void flush() override {
    if (is_listening()) AgentCall(instance, deadline(30s)).flush();
  }

  void wake(bool is_new_clone) override {
    const std::string reseed = fmt::format("seed={}\n{}", random_digits(64), embedded::reseed_sh);
    if (instance.mark.agent == Agent::none) {
      persist([&] { set_clock_over_ssh(); });
    } else {
      AgentCall agent(instance, deadline(3min));
      if (instance.mark.agent == Agent::scripts) agent.run(reseed);
      const std::string complaint = agent.set_clock(is_new_clone ? instance.mark.address : std::nullopt);
      if (!complaint.empty()) reporter.warn(instance.guest.name + ": " + complaint);
    }
    if (instance.mark.agent != Agent::scripts) persist([&] { run_script(reseed); });
  }

  StringMap images(const Strings& names) override {
    return targets_in(ask_runtime("list_images " + shell_command(names), 1min));
  }

  bool may_have_images(const Strings& names) override {
    if (names.empty()) return false;
    Strings search{"grep", "-qsaF"};
    for (const auto& name : names)
      search.insert(search.end(), {"-e", name.starts_with("sha256:") ? name.substr(7) : name});
    // Where there is no such file, grep exits with 2.
    return tail(ask_runtime(shell_command(search) + R"( "$image_index" || echo $?)", 1min), 1) != "1";
  }

  void import_images(const Path& archive, const Strings& names, const TransferProgress& progress) override {
    // Decompressed here, which is quicker than on each node.
    const auto send = [&](const ChunkSink& sink) {
      const Bytes total = std::filesystem::file_size(archive);
      ArchiveReader reader(archive, ArchiveReader::Content::file);
      reader.next();
      reader.read([&](std::string_view chunk) {
        sink(chunk);
        progress(reader.input_consumed(), total);
      });
    };
    ask_runtime("import_archive - " + shell_command(names) + "\nsync", 15min, send);
  }

  void read_logs(const Strings& files, const LogSink& sink) override {
    SshSession& shell = session(6s);
    const auto print = [&](const std::string& what, const std::string& path = {}) {
      return shell.run_as_root({"sh", "-c", std::string(embedded::node_logs_sh), "node-logs", what, path},
                               4 * deadline(6s));
    };
    Strings names{"journal.log", "cloud-init.log", "cloud-init-output.log", "system.txt"};
    if (instance.guest.in_kubernetes()) names.emplace_back("kubeadm.log");
    if (instance.guest.is_control_plane()) names.emplace_back("static-pods.log");
    for (const auto& name : names) sink(name, [&] { return print(name).output; });
    for (const auto& pattern : files) {
      Strings found = split(print("list", pattern).output, '\0');
      std::erase_if(found, [](const std::string& path) { return !path.starts_with('/'); });
      if (found.empty()) sink("files" + pattern, []() -> std::string { throw Error("there is no such file"); });
      for (const auto& path : found)
        sink("files" + Path(path).lexically_normal().string(), [&] { return print("file", path).output; });
    }
  }

 private:
  bool is_listening() const { return is_agent_running(instance.connection(), instance.domain); }

  SshSession& session(Duration patience = 20s) {
    if (!session_) {
      session_.emplace(instance.reach(22), stored_login(secrets(), instance.record().ssh_user, instance.guest),
                       deadline(patience));
    }
    return *session_;
  }

  void persist(const Task& work) {
    wait_until("SSH", deadline(1min), [&]() -> Pending {
      session_.reset();
      work();
      return {};
    });
  }

  /// On standard input, since it may hold a secret.
  std::string run_script(std::string_view script) {
    const auto result =
        session(6s).run_as_root({"bash", "-s"}, deadline(20s), [&](const ChunkSink& sink) { sink(script); });
    if (result.exit_code != 0) throw ConnectionError("its shell failed", "", tail(result.output));
    return result.output;
  }

  std::string ask_runtime(const std::string& calls, Duration patience, const SshSession::Input& input = {}) {
    const std::string name = instance.record().runtime;
    const std::string script = fmt::format("set -eo pipefail\n{}{}", runtime_named(name).script(), calls);
    auto result = session().run_as_root({"bash", "-c", script}, deadline(patience), input);
    if (result.exit_code != 0)
      throw Error(name + " refused", "`k8slab up` finishes a node that is not ready.", tail(result.output));
    return std::move(result.output);
  }

  /// Told a difference rather than a time, the guest may take as long as it likes to start the command.
  void set_clock_over_ssh() {
    const auto shown = parse_unsigned(tail(run_script("echo ${EPOCHREALTIME//[!0-9]/}"), 1));
    if (!shown) throw Error("its bash did not tell the time");
    const auto now = std::chrono::time_point_cast<std::chrono::microseconds>(std::chrono::system_clock::now());
    const auto behind = now.time_since_epoch().count() - static_cast<std::int64_t>(*shown);
    run_script(fmt::format("set -- {}\n{}", behind, embedded::set_clock_sh));
  }

  std::optional<SshSession> session_;
};

}  // namespace

std::unique_ptr<GuestLink> shell_link(const LinkEnds& ends) {
  return std::make_unique<ShellLink>(ends);
}

}  // namespace k8slab
