#include "nodes/watch.h"

#include "core/error.h"

namespace k8slab {

GuestWatch::GuestWatch(const Hypervisor& hypervisor, std::string domain, std::string console_volume, Power power)
    : hypervisor_(hypervisor),
      domain_(std::move(domain)),
      volume_(std::move(console_volume)),
      offset_(power == Power::running ? 0 : hypervisor.pool->length(volume_)) {}

void GuestWatch::check(const std::string& hint) {
  const auto history = hypervisor_.connection.events().of(domain_);
  if (since(last_read_) >= std::chrono::seconds(2)) console();
  if (history.has_panicked || ends_in_panic_) throw Error("its kernel panicked", hint);
  // The event of a start may still be on its way.
  if ((history.is_stopped || history.is_paused) && power_of(hypervisor_.connection, domain_) != Power::running)
    throw Error("the domain stopped running");
}

std::string GuestWatch::console() {
  constexpr Bytes kept = 64 * KiB;
  const std::scoped_lock lock(mutex_);
  last_read_ = Clock::now();
  const Bytes length = hypervisor_.pool->length(volume_);
  // virtlogd starts the file anew when it has grown large.
  if (length < offset_) offset_ = 0;
  offset_ = std::max(offset_, length - std::min(length, kept));
  if (length > offset_) text_ += hypervisor_.pool->read(volume_, offset_, length - offset_);
  offset_ = length;
  text_.erase(0, text_.size() - std::min(text_.size(), kept));
  ends_in_panic_ = contains(tail(text_, 1), "end Kernel panic");
  return text_;
}

}  // namespace k8slab
