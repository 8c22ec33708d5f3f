#include <CLI/CLI.hpp>

#include "cli/commands.h"
#include "core/error.h"

namespace k8slab {
namespace {

class Arguments {
 public:
  Arguments() {
    app_.set_version_flag("--version", "k8slab " K8SLAB_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "Start with `k8slab init`, then `k8slab up`. Exit codes: 0 done, 1 failed, 2 wrong usage or a bad cluster "
        "file, 130 interrupted.");
    add_common_options(&app_);
    add_lifecycle_commands();
    add_file_commands();
    add_access_commands();
    command("version", "Print k8slab's version and its defaults", version_command);
  }

  std::optional<std::pair<Command, Options>> parse(int count, char** words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::Success& answered) {
      app_.exit(answered);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      throw usage_error(error);
    }
    if (app_.get_subcommands().empty()) throw UsageError("name a command", trim(app_.help()));
    return std::pair(commands_.at(app_.get_subcommands().front()->get_name()), options_);
  }

 private:
  UsageError usage_error(const CLI::ParseError& error) const {
    if (!app_.get_subcommands().empty())
      return UsageError(error.what(), "See `k8slab " + app_.get_subcommands().front()->get_name() + " --help`.");
    const Strings unknown = app_.remaining();
    if (unknown.empty() || unknown.front().starts_with('-')) return UsageError(error.what(), "See `k8slab --help`.");
    Strings names;
    for (const auto& [name, run] : commands_) names.push_back(name);
    return UsageError("unknown command \"" + unknown.front() + "\"; " + suggest(unknown.front(), names),
                      "See `k8slab --help`.");
  }

  void add_common_options(CLI::App* app) {
    app->add_option("--connect", options_.uri,
                    "libvirt URI; else the file's libvirt.uri, LIBVIRT_DEFAULT_URI or qemu:///system")
        ->type_name("URI");
    app->add_flag("--json", options_.json, "Print the result as JSON");
    app->add_flag("-v,--verbose", options_.verbose, "Also show each request, remote command and wait");
  }

  CLI::App* command(const std::string& name, const std::string& description, Command run,
                    const std::string& example = {}) {
    commands_[name] = run;
    auto* app = app_.add_subcommand(name, description);
    app->footer(example.empty() ? "" : "Example: k8slab " + name + " " + example);
    add_common_options(app);
    return app;
  }

  CLI::App* with_file_options(CLI::App* app) {
    app->add_option("--name", options_.name, "Use this cluster name instead of the file's")->type_name("NAME");
    app->add_option("--var", options_.variables, "Set a variable of the file; also K8SLAB_VAR_key")
        ->type_name("KEY=VALUE")
        ->allow_extra_args(false);
    return app;
  }

  CLI::App* on_file(CLI::App* app) {
    app->add_option("FILE", options_.cluster, "The cluster file; cluster.yaml by default");
    return with_file_options(app);
  }

  CLI::App* on_cluster(CLI::App* app, const std::string& spelling = "CLUSTER") {
    app->add_option(spelling, options_.cluster,
                    "A cluster's file or name; else cluster.yaml, else the only cluster there is");
    return with_file_options(app);
  }

  CLI::App* on_node(CLI::App* app) {
    app->add_option("NODE", options_.node, "A node's name, with or without the cluster's in front")->required();
    return on_cluster(app, "-c,--cluster");
  }

  CLI::App* with_timeout(CLI::App* app) {
    const auto set = [this](unsigned seconds) { options_.timeout = std::chrono::seconds(seconds); };
    app->add_option_function<unsigned>("--timeout", set, "The longest wait for any one step, such as 90s, 20m or 1h")
        ->transform(
            CLI::AsNumberWithUnit(std::map<std::string, unsigned>{{"s", 1}, {"m", 60}, {"h", 3600}}).description(""))
        ->type_name("DURATION");
    return app;
  }

  CLI::App* with_rebuild(CLI::App* app) {
    app->add_option("--rebuild", options_.rebuild, "Make this node anew; its extra disks stay")
        ->type_name("NODE")
        ->allow_extra_args(false);
    return app;
  }

  void add_lifecycle_commands() {
    auto* up =
        with_rebuild(with_timeout(on_file(command("up", "Make the cluster match its file, and wait until it is Ready",
                                                  up_command, "cluster.yaml --var workers=3"))));
    up->add_flag("-y,--yes", options_.yes, "Do not ask before destroying data");
    up->add_flag("--lock", options_.lock, "Pin every version and digest in k8slab.lock, beside the file");
    with_rebuild(on_file(command("plan", "Show what `up` would do, and change nothing", plan_command)));
    on_cluster(command("down", "Remove the cluster: machines, disks, networks, keys and merged contexts", down_command,
                       "lab"));
    with_timeout(on_cluster(command("stop", "Shut the cluster's machines down, and keep them", stop_command)));
    with_timeout(on_cluster(command("start", "Start a stopped cluster, and wait until it is Ready", start_command)));
    command("list", "List the clusters", list_command);
    on_cluster(command("status", "Show each node's role, state, address and readiness", status_command));
  }

  void add_file_commands() {
    auto* init = command("init", "Write a commented starter file", init_command, "--name lab");
    init->add_option("FILE", options_.cluster, "Where to write it; cluster.yaml by default, or - to print it");
    init->add_option("--name", options_.name, "The cluster's name; lab by default")->type_name("NAME");
    init->add_flag("--force", options_.force, "Replace a file that exists");
    on_file(command("validate", "Check a cluster file, and show the nodes that it resolves to", validate_command));
    on_file(command("render", "Write every generated document, touching neither libvirt nor the network",
                    render_command, "cluster.yaml --out rendered"))
        ->add_option("-o,--out", options_.output, "The folder to write to")
        ->type_name("DIR")
        ->required();
  }

  CLI::App* config_command(const std::string& name, Command run, const std::string& users_file) {
    auto* app = on_cluster(
        command(name, "Print the cluster's " + name + ", write it, or merge it into yours", run, "lab --merge"));
    app->add_option("-o,--output", options_.output, "Write it to this file, with mode 0600")->type_name("FILE");
    app->add_flag("--merge", options_.merge, "Merge it into " + users_file + " and switch to it; `down` undoes this");
    return app;
  }

  void add_access_commands() {
    config_command("kubeconfig", kubeconfig_command, "$KUBECONFIG or ~/.kube/config")
        ->add_option("--server", options_.server, "Reach the API at this URL instead, as after `forward`")
        ->type_name("URL");
    config_command("talosconfig", talosconfig_command, "$TALOSCONFIG or ~/.talos/config");
    on_node(command("ssh", "Log in on a node, or run a command there", ssh_command, "cp-0 -- kubectl get nodes"))
        ->add_option("COMMAND", options_.rest, "The command, after --; the node's shell reads it, as with ssh");
    on_node(command("console", "Attach to a node's serial console; Ctrl-] leaves it", console_command));
    auto* forward = on_cluster(command("forward", "Expose the API or a node's port on this machine, until interrupted",
                                       forward_command, "api 8080:worker-0:30080"),
                               "-c,--cluster");
    forward->add_option("PORTS", options_.rest, "Each is [LOCAL_PORT:]api or [LOCAL_PORT:]NODE:PORT; api by default");
    forward->add_option("--address", options_.address, "The address to listen on")->capture_default_str();
    on_cluster(command("inventory", "Print an Ansible inventory of the nodes", inventory_command));
    auto* playbook =
        command("playbook", "Run an Ansible playbook on the nodes", playbook_command, "site.yml -- --check");
    playbook
        ->add_option("PLAYBOOK", options_.playbook,
                     "A file, or one that k8slab ships: rolling-reboot, etcd-backup or nfs-server")
        ->required();
    on_cluster(playbook, "-c,--cluster")
        ->add_option("FLAGS", options_.rest, "More arguments for ansible-playbook, after --");
  }

  CLI::App app_{"Kubernetes clusters on KVM, from one YAML file", "k8slab"};
  Options options_;
  std::map<std::string, Command> commands_;
};

}  // namespace

std::optional<std::pair<Command, Options>> parse_arguments(int count, char** words) {
  // CLI11 gives what follows -- to the main command, and splits a word in brackets as a list.
  const int own = static_cast<int>(std::find(words, words + count, std::string_view("--")) - words);
  auto parsed = Arguments().parse(own, words);
  if (!parsed || own + 1 >= count) return parsed;
  if (parsed->first != ssh_command && parsed->first != playbook_command)
    throw UsageError("only ssh and playbook take arguments after --");
  parsed->second.rest.insert(parsed->second.rest.end(), words + own + 1, words + count);
  return parsed;
}

}  // namespace k8slab
