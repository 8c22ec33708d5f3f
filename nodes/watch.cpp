#include "nodes/watch.h"

#include "core/error.h"

namespace k8slab {
namespace {

bool awaits_seed(std::string_view console) {
  const auto start = console.rfind("[talos] downloading config");
  if (start == std::string_view::npos) return false;
  const std::string_view rest = console.substr(start);
  const auto has = [&](std::string_view words) { return contains(rest, words); };
  return contains(rest.substr(0, rest.find('\n')), "nocloud") && !has("found config disk") && !has("config loaded") &&
         !has("maintenance") && !has("booting Talos");
}

}  // namespace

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

bool GuestWatch::has_missed_its_seed() {
  const std::scoped_lock lock(mutex_);
  if (!awaits_seed_since_ || last_read_.load() - *awaits_seed_since_ < std::chrono::seconds(15)) return false;
  awaits_seed_since_.reset();
  text_.clear();
  return true;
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
  awaits_seed_since_ = awaits_seed(text_) ? std::optional(awaits_seed_since_.value_or(last_read_)) : std::nullopt;
  return text_;
}

}  // namespace k8slab
