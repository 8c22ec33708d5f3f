#pragma once

#include "virt/connection.h"
#include "virt/direct_boot.h"
#include "virt/mark.h"
#include "virt/memory_mapping.h"

namespace k8slab {

enum class Power { off, running, paused };
std::string to_string(Power power);

struct DomainInfo {
  std::string name;
  Power power = Power::off;
  bool autostart = false;
  /// Its facts are those of the running domain, if it runs.
  std::optional<Mark> mark;
  std::vector<Mac> macs;
  /// With their backing files, as far as libvirt has followed them.
  std::vector<Path> disk_files;
  /// Nothing for one that has booted, or is off.
  std::optional<Resumption> resumption;
  std::optional<DirectBoot> boot;
  /// How many devices can be plugged in while it runs.
  int free_slots = 0;

  bool is_mapped() const { return resumption && resumption->is_mapped(); }
};

/// The faults that the user has brought about, as far as they are still in force.
Strings faults_of(const Mark& mark, Power power);

std::vector<DomainInfo> list_domains(const Connection& connection);
/// Nothing if there is no such domain.
std::optional<DomainInfo> describe_domain(const Connection& connection, const std::string& name);
Power power_of(const Connection& connection, const std::string& name);

/// Defines the domain, or replaces its definition for the next start.
void define_domain(const Connection& connection, const std::string& name, const std::string& xml);
enum class Lasting { for_good, while_it_runs };
void set_domain_mark(const Connection& connection, const std::string& name, const Mark& mark,
                     Lasting lasting = Lasting::for_good);
/// Changes the mark as it is now, for good. Does nothing if the domain is gone.
void edit_domain_mark(const Connection& connection, const std::string& name, const std::function<void(Mark&)>& edit);
void set_domain_autostart(const Connection& connection, const std::string& name, bool autostart);

/// Starts or resumes the domain, unless it runs.
void start_domain(const Connection& connection, const std::string& name);
void pause_domain(const Connection& connection, const std::string& name);

/// Asks the guest to power off, and pulls the plug after `grace`. Returns whether it went by itself.
bool shut_down_domain(const Connection& connection, const std::string& name, Duration grace);
/// These count a domain that is already off, or gone, as done.
void power_off_domain(const Connection& connection, const std::string& name);
/// Also drops a managed save, which must not be resumed on other disks.
void discard_memory(const Connection& connection, const std::string& name);
void undefine_domain(const Connection& connection, const std::string& name);

/// The XML of the domain as it runs, or with `stored` as it will next start. It has no passwords.
std::string domain_definition(const Connection& connection, const std::string& name, bool stored);

/// A domain that exists for as long as this object lives. If the process is killed, it stops, and stays defined.
class TemporaryDomain {
 public:
  TemporaryDomain(const Connection& connection, std::string name, const std::string& xml);
  TemporaryDomain(const TemporaryDomain&) = delete;
  TemporaryDomain& operator=(const TemporaryDomain&) = delete;
  ~TemporaryDomain();

 private:
  const Connection& connection_;
  std::string name_;
};

}  // namespace k8slab
