#pragma once

#include "cli/command_line.h"

namespace k8slab {

/// In the order of the help.
void add_all_commands(CommandLine& line);

void add_up_command(CommandLine& line);
void add_plan_command(CommandLine& line);
void add_down_command(CommandLine& line);
void add_stop_command(CommandLine& line);
void add_start_command(CommandLine& line);
void add_wait_command(CommandLine& line);
void add_list_command(CommandLine& line);
void add_status_command(CommandLine& line);
void add_snapshot_commands(CommandLine& line);
void add_init_command(CommandLine& line);
void add_schema_command(CommandLine& line);
void add_validate_command(CommandLine& line);
void add_render_command(CommandLine& line);
void add_lock_command(CommandLine& line);
void add_kubeconfig_command(CommandLine& line);
void add_talosconfig_command(CommandLine& line);
void add_ssh_command(CommandLine& line);
void add_copy_command(CommandLine& line);
void add_console_command(CommandLine& line);
void add_forward_command(CommandLine& line);
void add_inventory_command(CommandLine& line);
void add_playbook_command(CommandLine& line);
void add_run_command(CommandLine& line);
void add_cache_key_command(CommandLine& line);
void add_gc_command(CommandLine& line);
void add_logs_command(CommandLine& line);
void add_load_command(CommandLine& line);
void add_fault_commands(CommandLine& line);
void add_images_commands(CommandLine& line);
void add_bundle_commands(CommandLine& line);
void add_doctor_command(CommandLine& line);
void add_completion_command(CommandLine& line);
void add_manual_command(CommandLine& line);
void add_version_command(CommandLine& line);

}  // namespace k8slab
