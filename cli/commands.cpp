#include "cli/commands.h"

namespace k8slab {

void add_all_commands(CommandLine& line) {
  line.heading("Commands for a cluster");
  add_up_command(line);
  add_plan_command(line);
  add_down_command(line);
  add_stop_command(line);
  add_start_command(line);
  add_wait_command(line);
  add_list_command(line);
  add_status_command(line);
  add_snapshot_commands(line);

  line.heading("Commands for its file");
  add_init_command(line);
  add_schema_command(line);
  add_validate_command(line);
  add_render_command(line);
  add_lock_command(line);

  line.heading("Commands to reach it");
  add_kubeconfig_command(line);
  add_talosconfig_command(line);
  add_ssh_command(line);
  add_copy_command(line);
  add_console_command(line);
  add_forward_command(line);
  add_inventory_command(line);
  add_playbook_command(line);

  line.heading("Commands for tests and CI");
  add_run_command(line);
  add_cache_key_command(line);
  add_gc_command(line);
  add_logs_command(line);
  add_load_command(line);
  add_fault_commands(line);

  line.heading("Commands for the host");
  add_images_commands(line);
  add_bundle_commands(line);
  add_doctor_command(line);
  add_completion_command(line);
  add_manual_command(line);
  add_version_command(line);
}

}  // namespace k8slab
