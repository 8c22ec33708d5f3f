#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

struct _virConnect;

namespace k8slab {

/// Starts the thread on which libvirt delivers events. It must run before the connection that it serves is opened.
void start_event_loop();

/// What libvirt has said of its domains since this object was made. Any thread may ask.
class DomainEvents {
 public:
  struct History {
    bool is_stopped = false;
    bool is_paused = false;
    /// Since it was last started.
    bool has_panicked = false;
  };

  explicit DomainEvents(_virConnect* connection);
  DomainEvents(const DomainEvents&) = delete;
  DomainEvents& operator=(const DomainEvents&) = delete;
  ~DomainEvents();

  History of(const std::string& domain) const;

 private:
  struct Record {
    std::mutex mutex;
    std::map<std::string, History> domains;
  };

  _virConnect* connection_;
  /// Shared with libvirt, which may be in the middle of a callback when this object ends.
  std::shared_ptr<Record> record_ = std::make_shared<Record>();
  int callback_;
};

}  // namespace k8slab
