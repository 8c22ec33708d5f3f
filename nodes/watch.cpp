#include "nodes/watch.h"

#include <fmt/format.h>

#include <regex>

#include "core/error.h"
#include "virt/live_devices.h"
#include "virt/volume_names.h"

namespace k8slab {
namespace {

constexpr std::string_view panics_end = "end Kernel panic";

/// Two of Talos's parts read its seed, and one that begins just as the other ends is never told of the disk.
bool awaits_seed(std::string_view console) {
  const auto start = console.rfind("[talos] downloading config");
  if (start == std::string_view::npos) return false;
  const std::string_view rest = console.substr(start);
  const auto has = [&](std::string_view words) { return contains(rest, words); };
  return contains(rest.substr(0, rest.find('\n')), "nocloud") && !has("found config disk") && !has("config loaded") &&
         !has("maintenance") && !has("booting Talos");
}

/// A kernel that is to boot again does not write this line.
bool is_stuck_in_panic(std::string_view console) {
  return contains(tail(console, 1), panics_end);
}

/// By the oops alone, since that is all that a quiet kernel prints.
bool met_a_breakpoint_before_any_module(std::string_view console) {
  const auto start = console.rfind("int3: 0000 [#1]");
  if (start == std::string_view::npos) return false;
  const std::string_view oops = console.substr(start);
  return contains(oops, "Modules linked in:\r") && oops.find(panics_end) == oops.rfind(panics_end);
}

/// The registers, and the trace of the panic itself, would push its cause out of sight.
std::string up_to_the_panic(const std::string& console) {
  const auto panic = console.rfind("] Kernel panic - not syncing");
  if (!is_stuck_in_panic(console) || panic == std::string::npos) return console;
  static const std::regex noise(R"(\[[ .\d]+\] ( \? |R(AX|DX|BP|SP|10|13):|[FC]S:|CR2:|Code:))");
  Strings lines = split(tail(console.substr(0, console.find('\n', panic)), 100), '\n');
  std::erase_if(lines, [](const auto& line) { return std::regex_search(line, noise); });
  return join(lines, "\n");
}

}  // namespace

GuestWatch::GuestWatch(const Hypervisor& hypervisor, std::string domain, std::string console_volume, Power power)
    : hypervisor_(hypervisor),
      domain_(std::move(domain)),
      volume_(std::move(console_volume)),
      offset_(power == Power::running ? 0 : hypervisor.pool->length(volume_)) {}

void GuestWatch::check(Reporter& reporter, const std::string& subject, const std::string& hint) {
  const auto history = hypervisor_.connection.events().of(domain_);
  if (!keep_booting(reporter, subject) || history.has_panicked) throw Error("its kernel panicked", hint);
  // The event of a start may still be on its way.
  if ((history.is_stopped || history.is_paused) && power_of(hypervisor_.connection, domain_) != Power::running)
    throw Error("the domain stopped running");
}

bool GuestWatch::keep_booting(Reporter& reporter, const std::string& subject) {
  if (since(last_read_) >= std::chrono::seconds(2)) console();
  const std::scoped_lock lock(mutex_);
  if (const auto cause = false_start()) {
    reporter.note(fmt::format("{}: {}, so it boots again", subject, *cause));
    reset_domain(hypervisor_.connection, domain_);
    if (panic_) ++spurious_panics_;
    panic_.reset();
    awaits_seed_since_.reset();
    text_.clear();
  }
  return !panic_;
}

std::optional<std::string> GuestWatch::false_start() const {
  if (panic_ && panic_->is_spurious && spurious_panics_ < 2)
    return "its kernel met a stale breakpoint, as it does now and then in an older QEMU's emulator";
  if (awaits_seed_since_ && last_read_.load() - *awaits_seed_since_ >= std::chrono::seconds(15))
    return "Talos has missed its configuration, as it does now and then";
  return std::nullopt;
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
  panic_ = is_stuck_in_panic(text_) ? panic_in(text_) : std::nullopt;
  awaits_seed_since_ = awaits_seed(text_) ? std::optional(awaits_seed_since_.value_or(last_read_)) : std::nullopt;
  return text_;
}

std::string Panic::description() const {
  return fmt::format("its kernel panicked{}: {}", is_stuck ? "" : ", and it was booted again", line);
}

std::optional<Panic> panic_in(std::string_view console) {
  const auto found = console.rfind("Kernel panic - not syncing");
  if (found == std::string_view::npos) return std::nullopt;
  constexpr std::string_view banner = "] Linux version ";
  const std::string_view since_then = console.substr(found);
  if (since_then.find(banner) != since_then.rfind(banner)) return std::nullopt;
  // A quiet kernel has no banner, but still tells of its end.
  const bool has_ended = contains(since_then, "] reboot: Power down") || contains(since_then, "] reboot: Restarting");
  if (has_ended && !contains(since_then, banner)) return std::nullopt;
  const auto start = console.rfind('\n', found) + 1;
  const bool is_stuck = is_stuck_in_panic(console);
  return Panic{tail(console.substr(start, console.find('\n', found) - start), 1), is_stuck,
               is_stuck && met_a_breakpoint_before_any_module(console)};
}

std::optional<Panic> last_panic(const Instance& instance) {
  return panic_in(end_of_console(instance));
}

std::string advice_after_panic(const Instance& node) {
  return fmt::format("`k8slab fault reboot {}` boots it again, and {} If it recurs, check `image`.", node.guest.name,
                     advice_to_remake(node.guest.name, node.mark));
}

std::string state_and_console(const Instance& instance, const std::function<std::string()>& console) {
  try {
    const std::string state = to_string(power_of(instance.connection(), instance.domain));
    const std::string log = tail(up_to_the_panic(console()));
    return fmt::format("{} is {}; its console {}", instance.domain, state,
                       log.empty() ? "has shown nothing" : "ends with:\n" + log);
  } catch (const Error& error) {
    return "its console cannot be read: " + error.message;
  }
}

std::string end_of_console(const Instance& instance) {
  // Several boots' worth.
  constexpr Bytes most = 256 * KiB;
  const std::string volume = console_volume(instance.domain);
  const Bytes length = instance.pool().is_active() ? instance.pool().length(volume) : 0;
  return length == 0 ? "" : instance.pool().read(volume, length - std::min(length, most), most);
}

}  // namespace k8slab
