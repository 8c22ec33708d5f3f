#pragma once

#include "virt/connection.h"
#include "virt/owner.h"

namespace k8slab {

enum class Power { off, running, paused };
std::string to_string(Power power);

struct DomainInfo {
  std::string name;
  Power power = Power::off;
  bool autostart = false;
  /// Its facts are those of the running domain, if it runs.
  std::optional<Owner> owner;
  std::vector<Mac> macs;
};

std::vector<DomainInfo> list_domains(const Connection& connection);
Power power_of(const Connection& connection, const std::string& name);

/// Defines the domain, or replaces its definition for the next start.
void define_domain(const Connection& connection, const std::string& name, const std::string& xml);
void set_domain_owner(const Connection& connection, const std::string& name, const Owner& owner);
void set_domain_autostart(const Connection& connection, const std::string& name, bool autostart);

/// Starts or resumes the domain, unless it runs.
void start_domain(const Connection& connection, const std::string& name);
/// Asks the guest to power off, and pulls the plug after `grace`. Returns whether it went by itself.
bool shut_down_domain(const Connection& connection, const std::string& name, Duration grace);
/// These count a domain that is already off, or gone, as done.
void power_off_domain(const Connection& connection, const std::string& name);
void undefine_domain(const Connection& connection, const std::string& name);

}  // namespace k8slab
