#include "playbooks/ansible.h"

#include <fmt/format.h>

#include "core/digest.h"
#include "core/error.h"
#include "core/packages.h"
#include "core/process.h"
#include "core/yaml.h"
#include "playbooks/embedded.h"

namespace k8slab {
namespace {

bool is_shipped(const Playbook& playbook) {
  return !playbook.file.starts_with('/');
}

std::string text_of(const Playbook& playbook) {
  if (!is_shipped(playbook)) return read_file(playbook.file);
  if (playbook.file == "rolling-reboot") return std::string(embedded::rolling_reboot_yml);
  if (playbook.file == "etcd-backup") return std::string(embedded::etcd_backup_yml);
  if (playbook.file == "nfs-server") return std::string(embedded::nfs_server_yml);
  throw UsageError(fmt::format("{} is neither a file nor a playbook that k8slab ships; {}", playbook.file,
                               suggest(playbook.file, shipped_playbooks)));
}

}  // namespace

Json make_inventory(const std::vector<InventoryHost>& hosts, const Json& shared_variables) {
  std::map<Role, Json> groups;
  for (const Role role : {Role::control_plane, Role::worker, Role::machine}) groups[role]["hosts"] = Json::object();
  for (const auto& [guest, ssh_options] : hosts) {
    groups[guest.role]["hosts"][guest.name] = {{"ansible_host", guest.address().str()},
                                               {"ansible_ssh_common_args", shell_command(ssh_options)},
                                               {"ansible_python_interpreter", "/usr/bin/python3"},
                                               {"k8slab_role", to_string(guest.role)}};
  }
  const Json kubernetes{
      {"children", {{"control_plane", groups[Role::control_plane]}, {"workers", groups[Role::worker]}}}};
  return {
      {"all",
       {{"vars", shared_variables}, {"children", {{"kubernetes", kubernetes}, {"machines", groups[Role::machine]}}}}}};
}

void expect_ansible() {
  if (!can_run("ansible-playbook"))
    throw Error("playbooks need ansible-playbook, which is not on PATH",
                "Install it, as with `" + install_command({"ansible-core", "ansible-core", "ansible-core"}) + "`.");
}

std::string playbook_signature(const Playbook& playbook) {
  return sha256((is_shipped(playbook) ? playbook.file : text_of(playbook)) + to_yaml(playbook.variables));
}

int run_playbook(const Playbook& playbook, const Json& inventory, const Path& kubeconfig, const Strings& flags,
                 int output) {
  expect_ansible();
  const TemporaryFolder scratch;
  const Path file = is_shipped(playbook) ? scratch.path() / "playbook.yml" : Path(playbook.file);
  if (is_shipped(playbook)) write_file(file, text_of(playbook));

  // In a file, since variables may be secret.
  Json variables = playbook.variables;
  variables["k8slab_working_folder"] = std::filesystem::current_path();
  write_file(scratch.path() / "variables.yml", to_yaml(variables));
  write_file(scratch.path() / "inventory.yml", to_yaml(inventory));
  Strings command{"ansible-playbook",
                  "--inventory",
                  scratch.path() / "inventory.yml",
                  "--extra-vars",
                  "@" + (scratch.path() / "variables.yml").string(),
                  file};
  command.insert(command.end(), flags.begin(), flags.end());

  // A connection kept from an earlier run may lead to a node that has since been rebuilt.
  StringMap settings{{"KUBECONFIG", kubeconfig}, {"ANSIBLE_SSH_CONTROL_PATH_DIR", scratch.path()}};
  // Halves the round trips of each task.
  if (!environment("ANSIBLE_PIPELINING")) settings["ANSIBLE_PIPELINING"] = "true";
  return Process(command, {.output = output, .environment = settings}).wait();
}

}  // namespace k8slab
