#include <CLI/CLI.hpp>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "core/error.h"

namespace k8slab {
namespace {

std::string path_of(const CLI::App& app) {
  return app.get_parent() == nullptr ? "" : trim(path_of(*app.get_parent()) + " " + app.get_name());
}

void describe(const CLI::App& app, std::vector<CommandHelp>& all) {
  CommandHelp help{path_of(app), app.get_description()};
  for (const auto* option : app.get_options()) {
    const bool takes_value = option->nonpositional() && option->get_expected_min() > 0;
    help.arguments.emplace_back(option->get_name(true, true) + (takes_value ? " " + option->get_type_name() : ""),
                                option->get_description());
    for (const auto& name : option->get_lnames()) help.words.push_back("--" + name);
  }
  for (const auto* command : app.get_subcommands({})) help.words.push_back(command->get_name());
  all.push_back(help);
  for (const auto* command : app.get_subcommands({})) describe(*command, all);
}

class Arguments {
 public:
  Arguments() {
    app_.set_version_flag("--version", "k8slab " K8SLAB_VERSION);
    app_.require_subcommand(0, 1);
    app_.footer(
        "Start with `k8slab init`, then `k8slab up`. Exit codes: 0 done, 1 failed, 2 wrong usage or a bad cluster "
        "file, 130 interrupted.");
    add_common_options(&app_);
    app_.get_formatter()->column_width(22);
    heading_ = "Commands for a cluster";
    add_lifecycle_commands();
    add_snapshot_commands();
    heading_ = "Commands for its file";
    add_file_commands();
    heading_ = "Commands to reach it";
    add_access_commands();
    heading_ = "Commands for tests and CI";
    add_ci_commands();
    add_fault_commands();
    heading_ = "Commands for the host";
    add_host_commands();
    command("version", "Print k8slab's version and its defaults", version_command);
  }

  std::optional<std::pair<Command, Options>> parse(int count, char** words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::Success& answered) {
      std::ostringstream text;
      app_.exit(answered, text);
      std::fputs(fitted(text.str(), STDOUT_FILENO).c_str(), stdout);
      return std::nullopt;
    } catch (const CLI::ParseError& error) {
      throw usage_error(error);
    }
    const CLI::App* chosen = deepest_parsed();
    if (!commands_.contains(chosen)) throw UsageError("name a command", trim(chosen->help()));
    options_.verb = chosen->get_name();
    // Within a `k8slab run`, a clone or an import is another cluster than the job's own.
    const bool names_a_new_one = contains(options_.snapshot, "/") || commands_.at(chosen) == snapshot_import_command;
    if (options_.cluster.empty() && options_.name.empty() && !names_a_new_one)
      options_.name = environment("K8SLAB_CLUSTER").value_or("");
    return std::pair(commands_.at(chosen), options_);
  }

  const CLI::App& app() const { return app_; }

 private:
  const CLI::App* deepest_parsed() const {
    const CLI::App* app = &app_;
    while (!app->get_subcommands().empty()) app = app->get_subcommands().front();
    return app;
  }

  UsageError usage_error(const CLI::ParseError& error) const {
    const CLI::App* app = deepest_parsed();
    const std::string hint = "See `" + trim("k8slab " + path_of(*app)) + " --help`.";
    const Strings unknown = app->remaining();
    Strings names;
    if (!unknown.empty() && unknown.front().starts_with("--")) {
      for (const auto* option : app->get_options()) {
        for (const auto& name : option->get_lnames()) names.push_back("--" + name);
      }
      const std::string flag = split(unknown.front(), '=').front();
      return UsageError("unknown option \"" + flag + "\"; " + suggest(flag, names), hint);
    }
    if (commands_.contains(app) || unknown.empty() || unknown.front().starts_with('-'))
      return UsageError(error.what(), hint);
    for (const auto* command : app->get_subcommands({})) names.push_back(command->get_name());
    // What kind, kubectl, Terraform, Vagrant and Docker call them.
    static const StringMap elsewhere{{"create", "up"},    {"apply", "up"},  {"launch", "up"},       {"delete", "down"},
                                     {"destroy", "down"}, {"rm", "down"},   {"remove", "down"},     {"get", "list"},
                                     {"ls", "list"},      {"ps", "list"},   {"describe", "status"}, {"exec", "ssh"},
                                     {"shell", "ssh"},    {"halt", "stop"}, {"diff", "plan"},       {"scp", "cp"}};
    const auto other = elsewhere.find(lower(unknown.front()));
    const bool has_ours = other != elsewhere.end() && std::ranges::count(names, other->second) > 0;
    return UsageError(
        "unknown command \"" + unknown.front() + "\"; " + suggest(has_ours ? other->second : unknown.front(), names),
        hint);
  }

  void add_common_options(CLI::App* app) {
    app->add_option("--connect", options_.uri,
                    "libvirt URI; else the file's libvirt.uri, LIBVIRT_DEFAULT_URI or qemu:///system")
        ->type_name("URI");
    app->add_flag("--json", options_.json, "Print the result as JSON, and progress as JSON lines");
    app->add_flag("-v,--verbose", options_.verbose, "Also show each request, remote command and wait");
  }

  /// `path` is "up", or "snapshot save" within a group that was added before.
  CLI::App* command(const std::string& path, const std::string& description, Command run,
                    const std::string& example = {}) {
    const Strings names = split(path, ' ');
    auto* app =
        (names.size() > 1 ? app_.get_subcommand(names.front()) : &app_)->add_subcommand(names.back(), description);
    app->group(names.size() > 1 ? "Commands" : heading_);
    app->footer(example.empty() ? "" : "Example: k8slab " + path + " " + example);
    add_common_options(app);
    commands_[app] = run;
    return app;
  }

  void group(const std::string& name, const std::string& description) {
    add_common_options(app_.add_subcommand(name, description)->require_subcommand(0, 1)->footer("")->group(heading_));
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
    const auto set = [this](const std::string& text) {
      options_.timeout = parse_duration(parse_unsigned(text) ? text + "s" : text);
      if (!options_.timeout) throw CLI::ValidationError("--timeout", "expected a time such as 90s, 20m or 1h30m");
    };
    app->add_option_function<std::string>("--timeout", set, "The longest wait for any one step, such as 90s, 20m or 1h")
        ->type_name("DURATION");
    return app;
  }

  CLI::App* with_junit(CLI::App* app) {
    app->add_option("--junit", options_.junit, "Report the phases to this file, for a CI server")->type_name("FILE");
    return app;
  }

  CLI::App* bringing_up(CLI::App* app) {
    app->add_option("--from", options_.snapshot,
                    "Start from this snapshot of the cluster, or as a clone of CLUSTER/SNAPSHOT")
        ->type_name("SNAPSHOT");
    return with_junit(with_timeout(on_file(app)));
  }

  CLI::App* with_dry_run(CLI::App* app) {
    app->add_flag("--dry-run", options_.dry_run, "Show what would be removed, and remove nothing");
    return app;
  }

  CLI::App* with_yes(CLI::App* app) {
    app->add_flag("-y,--yes", options_.yes, "Do not ask before destroying data");
    return app;
  }

  CLI::App* with_rebuild(CLI::App* app) {
    app->add_option("--rebuild", options_.rebuild, "Make this node anew; its extra disks stay")
        ->type_name("NODE")
        ->allow_extra_args(false);
    return app;
  }

  void add_lifecycle_commands() {
    auto* up = with_rebuild(bringing_up(command("up", "Make the cluster match its file, and wait until it is Ready",
                                                up_command, "cluster.yaml --var workers=3")));
    with_yes(up)->add_flag("--lock", options_.lock, "Pin every version and digest in k8slab.lock, beside the file");
    with_rebuild(on_file(command("plan", "Show what `up` would do, and change nothing", plan_command)));
    with_yes(on_cluster(command("down", "Remove the cluster: machines, disks, networks, keys and merged contexts",
                                down_command, "lab")))
        ->add_flag("--keep-snapshots", options_.keep_snapshots,
                   "Free the memory and the disks, but keep what `up --from` needs");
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
    command("schema", "Print the JSON Schema of the cluster file, for editors", schema_command, "> k8slab.schema.json");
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
    auto* copy =
        command("cp", "Copy a file or a folder to a node, or from one", copy_command, "./fixtures worker-0:/srv");
    copy->add_option("SOURCE", options_.source, "PATH here, or NODE:PATH")->required();
    copy->add_option("DESTINATION", options_.output, "The same; a folder that exists gets the copy inside it")
        ->required();
    on_cluster(copy, "-c,--cluster");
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
                     "A file, or one that k8slab ships: " + join(shipped_playbooks, ", "))
        ->required();
    on_cluster(playbook, "-c,--cluster")
        ->add_option("FLAGS", options_.rest, "More arguments for ansible-playbook, after --");
  }

  void add_snapshot_commands() {
    group("snapshot", "Save the whole cluster, memory and all, to return to it or clone it");
    const auto named = [this](CLI::App* app) {
      app->add_option("NAME", options_.snapshot, "The snapshot's name")->required();
      return on_cluster(app);
    };
    named(
        command("snapshot save", "Keep every node's memory and disks as they are now", snapshot_save_command, "clean"));
    with_yes(with_junit(
        with_timeout(named(command("snapshot restore", "Return to a snapshot, and wait until the cluster is Ready",
                                   snapshot_restore_command, "clean")))));
    on_cluster(command("snapshot list", "List the cluster's snapshots", snapshot_list_command));
    named(command("snapshot delete", "Remove a snapshot", snapshot_delete_command));
    named(command("snapshot export", "Write a snapshot and its images to one file, which holds the cluster's keys",
                  snapshot_export_command, "clean -o clean.k8slab"))
        ->add_option("-o,--output", options_.output, "The file; NAME.k8slab by default")
        ->type_name("FILE");
    auto* import = command("snapshot import", "Read an exported snapshot, so that it can be cloned here",
                           snapshot_import_command, "clean.k8slab");
    import->add_option("FILE", options_.archive, "What `snapshot export` wrote")
        ->required()
        ->check(CLI::Validator(CLI::ExistingFile).description(""));
    import->add_option("--name", options_.name, "Keep it under this cluster's name instead of its own")
        ->type_name("NAME");
    import->add_option("--pool", options_.pool, "The pool for it and its clones; default by default")
        ->type_name("POOL");
  }

  void add_ci_commands() {
    auto* run = bringing_up(command("run", "Bring the cluster up, run the command after --, and take the cluster down",
                                    run_command, "cluster.yaml -- make e2e"));
    run->add_flag("--keep-on-failure", options_.keep_on_failure, "Leave the cluster as it is if anything fails");
    run->add_option("--logs", options_.output, "Where the logs go on failure; NAME-logs.tar.gz by default")
        ->type_name("FILE");
    with_dry_run(command("gc", "Remove expired clusters, and what killed commands left", gc_command));
    with_timeout(
        on_cluster(command("logs", "Collect the cluster's logs into one archive, without its secrets", logs_command)))
        ->add_option("-o,--output", options_.output, "The archive; NAME-logs.tar.gz by default")
        ->type_name("FILE");
    auto* load = command("load", "Put an image, or those of an archive, on every node", load_command, "app:dev");
    load->add_option("ARCHIVE", options_.archive,
                     "From `docker save` or in OCI's layout; or the name of an image in Docker, Podman or a registry")
        ->required();
    with_timeout(on_cluster(load));
  }

  void add_fault_commands() {
    group("fault", "Break nodes on purpose, and heal them");
    const auto on_nodes = [this](CLI::App* app, bool required = true) {
      app->add_option("NODES", options_.nodes, required ? "The nodes' names" : "The nodes' names; all by default")
          ->required(required);
      return on_cluster(app, "-c,--cluster");
    };
    on_nodes(command("fault kill", "Cut the nodes' power", fault_command, "worker-0"));
    on_nodes(command("fault pause", "Freeze the nodes", fault_command));
    on_nodes(command("fault reboot", "Press the nodes' reset buttons", fault_command));
    on_nodes(command("fault unplug", "Pull the nodes' network cables", fault_command));
    on_nodes(command("fault partition", "Cut the nodes off from the other nodes, but not from you", fault_command,
                     "cp-1 cp-2"));
    auto* throttle =
        on_nodes(command("fault throttle", "Slow the nodes' disks or network", fault_command, "cp-0 --disk 1MiB"));
    throttle->add_option("--disk", options_.disk_rate, "What each disk may move in a second")->type_name("SIZE");
    throttle->add_option("--network", options_.network_rate, "What each interface may move in a second, each way")
        ->type_name("SIZE");
    on_nodes(command("fault heal", "Undo the faults, and start the nodes that were killed or paused", heal_command),
             false);
  }

  void add_host_commands() {
    const auto fetching = [this](CLI::App* app) {
      app->add_option("--arch", options_.arch, "The hypervisor's; this machine's by default")
          ->check(CLI::IsMember({"amd64", "arm64"}, CLI::ignore_case).description(""))
          ->type_name("amd64|arm64");
      return on_file(app);
    };
    group("images", "Manage the download cache and the node images");
    command("images list", "List the downloads, and the base and baked volumes with their users", images_list_command);
    fetching(command("images pull", "Fetch all that a cluster file needs", images_pull_command));
    with_dry_run(command("images prune", "Remove the volumes that back no disk, and what the cache can make again",
                         images_prune_command))
        ->add_flag("--all", options_.all, "Also remove the downloads");
    group("bundle", "Carry downloads to a machine with no internet");
    fetching(
        command("bundle save", "Pack all that a cluster file needs", bundle_save_command, "cluster.yaml -o lab.bundle"))
        ->add_option("-o,--output", options_.output, "The bundle; NAME.bundle by default")
        ->type_name("FILE");
    command("bundle load", "Fill the cache from a bundle", bundle_load_command, "lab.bundle")
        ->add_option("BUNDLE", options_.archive, "What `bundle save` wrote")
        ->required()
        ->check(CLI::Validator(CLI::ExistingFile).description(""));
    auto* doctor = with_timeout(on_file(
        command("doctor", "Check the host, and print the command that mends each problem", doctor_command, "--full")));
    auto* full =
        doctor->add_flag("--full", options_.full, "Also try a small cluster, take it down, and write a report");
    doctor->add_option("-o,--output", options_.output, "The report; k8slab-report.tar.gz by default")
        ->type_name("FILE")
        ->needs(full);
    command("completion", "Print the script that completes commands in a shell", completion_command, "bash")
        ->add_option("SHELL", options_.shell, "bash, zsh or fish")
        ->required()
        ->check(CLI::IsMember({"bash", "zsh", "fish"}, CLI::ignore_case).description(""));
    command("manual", "Print the manual page", manual_command, "| man -l -");
  }

  CLI::App app_{"Kubernetes clusters on KVM, from one YAML file", "k8slab"};
  std::string heading_;
  Options options_;
  std::map<const CLI::App*, Command> commands_;
};

}  // namespace

std::optional<std::pair<Command, Options>> parse_arguments(int count, char** words) {
  // CLI11 gives what follows -- to the main command, and splits a word in brackets as a list.
  const int own = static_cast<int>(std::find(words, words + count, std::string_view("--")) - words);
  auto parsed = Arguments().parse(own, words);
  if (!parsed || own + 1 >= count) return parsed;
  if (std::ranges::count(std::array{ssh_command, playbook_command, run_command, completion_command}, parsed->first) ==
      0)
    throw UsageError("only run, ssh and playbook take arguments after --");
  parsed->second.rest.insert(parsed->second.rest.end(), words + own + 1, words + count);
  return parsed;
}

std::vector<CommandHelp> describe_commands() {
  std::vector<CommandHelp> all;
  describe(Arguments().app(), all);
  return all;
}

}  // namespace k8slab
