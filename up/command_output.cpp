#include "up/command_output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <utility>

#include "core/error.h"
#include "core/units.h"

namespace k8slab {
namespace {

constexpr Bytes kept_size = 4 * MiB;

bool is_same_stream(int one, int other) {
  struct stat first{};
  struct stat second{};
  return fstat(one, &first) == 0 && fstat(other, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

/// Returns false once nobody reads it. A CI server's agent may have made it non-blocking.
bool write_whole(int descriptor, std::string_view data) {
  while (!data.empty()) {
    pollfd room{descriptor, POLLOUT};
    poll(&room, 1, -1);
    const ssize_t count = write(descriptor, data.data(), data.size());
    if (count < 0 && errno != EINTR && errno != EAGAIN) return false;
    data.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return true;
}

}  // namespace

CommandOutput::CommandOutput() {
  for (auto& stream : streams_) {
    if (isatty(stream.ours) != 0) continue;
    // One pipe keeps their order.
    if (kept_ && is_same_stream(STDOUT_FILENO, STDERR_FILENO)) {
      stream.for_command = output();
      continue;
    }
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    stream.source = ends[0];
    stream.for_command = write_ends_.emplace_back(ends[1]);
    kept_.emplace();
  }
  if (kept_) relay_ = std::jthread([this](const std::stop_token& stop) { relay(stop); });
}

void CommandOutput::pass_on(Stream& stream) {
  // As much as a pipe can be made to hold.
  static std::array<char, MiB> buffer;
  const ssize_t count = read(stream.source, buffer.data(), buffer.size());
  if (count <= 0) return;
  kept_->append(buffer.data(), count);
  if (kept_->size() > 2 * kept_size) kept_->erase(0, kept_->size() - kept_size);
  // The command then finds its reader gone, as it would without this.
  if (!write_whole(stream.ours, {buffer.data(), static_cast<std::size_t>(count)}))
    close(std::exchange(stream.source, -1));
}

void CommandOutput::relay(const std::stop_token& stop) {
  for (bool is_last = false; !is_last;) {
    is_last = stop.stop_requested();
    std::array<pollfd, 2> sources{{{streams_[0].source, POLLIN}, {streams_[1].source, POLLIN}}};
    if (!is_last) poll(sources.data(), sources.size(), 20);
    for (auto& stream : streams_) pass_on(stream);
  }
}

std::optional<std::string> CommandOutput::finish() {
  relay_ = {};
  for (const int end : std::exchange(write_ends_, {})) close(end);
  for (auto& stream : streams_) {
    if (stream.source >= 0) close(std::exchange(stream.source, -1));
  }
  return kept_;
}

}  // namespace k8slab
