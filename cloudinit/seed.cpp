#include "cloudinit/seed.h"

#include <fmt/format.h>

#include <algorithm>

#include "cloudinit/agent/setup.h"
#include "cloudinit/first_boot/script.h"
#include "cloudinit/machine_scripts.h"
#include "cloudinit/user_data.h"
#include "core/archive.h"
#include "core/digest.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

Json file_entry(const CopiedFile& file) {
  Json entry{{"path", file.path}, {"permissions", file.mode}};
  // The owner may be a user that cloud-init has yet to make.
  if (!file.owner.empty()) entry.update({{"owner", file.owner}, {"defer", true}});
  const bool is_text = std::ranges::all_of(file.content, [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); });
  if (!is_text) entry["encoding"] = "b64";
  entry["content"] = is_text ? file.content : base64(file.content);
  return entry;
}

RoleSetup whole_setup(const Cluster& cluster, const Node& node, const RoleSetup& role) {
  RoleSetup setup = agent_setup(cluster, node);
  setup.append(role);
  for (const auto& file : node.files) setup.files.push_back(*file);
  return setup;
}

Json own_config(const Cluster& cluster, const Node& node, const RoleSetup& setup, const NodeKeys& keys) {
  const Json user{{"name", cluster.ssh_user},
                  {"shell", "/bin/bash"},
                  // Images have groups such as admin and operator, and useradd refuses to make one twice.
                  {"no_user_group", true},
                  {"sudo", "ALL=(ALL) NOPASSWD:ALL"},
                  {"ssh_authorized_keys", login_keys(cluster, keys)}};
  Json config{{"hostname", node.name},
              {"manage_etc_hosts", "localhost"},
              {"users", Json::array({user})},
              {"ssh_keys", {{"ed25519_private", keys.host_private_key}, {"ed25519_public", keys.host_public_key}}},
              // Each of these costs seconds of every first boot.
              {"ssh", {{"emit_keys_to_console", false}}},
              {"no_ssh_fingerprints", true}};
  if (const std::string fqdn = full_name(cluster, node); fqdn != node.name)
    config.update({{"fqdn", fqdn}, {"prefer_fqdn_over_hostname", false}});
  if (cluster.ssh_user == "root") config["disable_root"] = false;

  // As an argument, a script would show any password in it. A line of cloud-init's goes into a file.
  for (const auto& script : {settling_script(node), setup.early_script}) {
    const std::string end = "END_" + sha256(script).substr(0, 8);
    if (!script.empty()) config["bootcmd"].push_back(fmt::format("bash <<'{0}'\n{1}{0}", end, script));
  }
  for (const auto& disk : node.disks) {
    if (!disk.file_system().empty()) config["bootcmd"].push_back(mount_command(disk));
  }
  // k8slab runs it too, once all modules are loaded, and tells of what the kernel lacks.
  if (node.kernel.has_settings())
    config["bootcmd"].push_back(Strings{"bash", "-c", kernel_settings_script(node.kernel, false)});
  for (std::size_t place = 0; place < node.folders.size(); ++place) {
    const SharedFolder& folder = node.folders[place];
    config["bootcmd"].push_back(Strings{"mount", "-t", "virtiofs", "-o",
                                        folder.is_read_only ? "ro,X-mount.mkdir" : "X-mount.mkdir",
                                        SharedFolder::tag(place), folder.path});
  }
  for (const auto& file : setup.files) config["write_files"].push_back(file_entry(file));
  config["runcmd"] = setup.commands;
  return config;
}

}  // namespace

void RoleSetup::append(const RoleSetup& more) {
  std::ranges::copy(more.files, std::back_inserter(files));
  std::ranges::copy(more.commands, std::back_inserter(commands));
  early_script += more.early_script;
}

std::string full_name(const Cluster& cluster, const Node& node) {
  const std::string& domain = cluster.network(node.interfaces.front().network).domain;
  return domain.empty() ? node.name : node.name + "." + domain;
}

Strings login_keys(const Cluster& cluster, const NodeKeys& keys) {
  Strings all{keys.login_public_key};
  std::ranges::copy(cluster.authorized_keys, std::back_inserter(all));
  return all;
}

Documents cloud_init_seed(const Cluster& cluster, const Node& node, const RoleSetup& setup, const NodeKeys& keys) {
  const RoleSetup whole = whole_setup(cluster, node, setup);
  Documents seed{{"user-data", user_data(own_config(cluster, node, whole, keys), node.customisations)},
                 {"meta-data", to_yaml({{"instance-id", node.domain}, {"local-hostname", node.name}})},
                 {"network-config", to_yaml(network_config(cluster, node))}};
  if (can_skip_cloud_init(cluster, node)) seed["first-boot"] = first_boot_script(cluster, node, whole, keys);
  return seed;
}

Documents early_seed(const RoleSetup& setup) {
  Json config{{"cloud_init_modules", Strings{"growpart", "resizefs", "write_files", "bootcmd"}},
              {"preserve_hostname", true},
              {"bootcmd", setup.commands}};
  for (const auto& file : setup.files) config["write_files"].push_back(file_entry(file));
  // In local mode, cloud-init runs these modules without waiting for a network.
  return {{"user-data", "#cloud-config\n" + to_yaml(config)},
          {"meta-data", to_yaml({{"instance-id", "k8slab-bake"}, {"dsmode", "local"}})},
          {"network-config", to_yaml({{"config", "disabled"}})}};
}

std::string shell_lines(const std::vector<Strings>& commands) {
  std::string lines;
  for (const auto& command : commands) lines += shell_command(command) + "\n";
  return lines;
}

std::string seed_iso(const Documents& documents) {
  const NamelessFile file;
  auto iso = ArchiveWriter::iso(file.path(), "CIDATA");
  for (const auto& [name, content] : documents) iso.add_text(name, content);
  iso.finish();
  return read_file(file.path(), GiB);
}

}  // namespace k8slab
