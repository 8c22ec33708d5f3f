#include "core/process_family.h"

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <map>
#include <sstream>
#include <thread>

#include "core/files.h"
#include "core/text.h"

namespace k8slab {
namespace {

/// Empty if the process has gone, or is another user's.
std::string read_of_process(const Path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

}  // namespace

void ProcessFamily::look() {
  std::multimap<pid_t, pid_t> children;
  std::vector<pid_t> found;
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", unreadable)) {
    const auto id = static_cast<pid_t>(parse_unsigned(entry.path().filename().string()).value_or(0));
    if (id == 0) continue;
    const std::string status = read_of_process(entry.path() / "stat");
    char state = 'Z';
    pid_t parent = 0;
    pid_t group = 0;
    pid_t session = 0;
    std::istringstream(status.substr(status.rfind(')') + 1)) >> state >> parent >> group >> session;
    if (state == 'Z') continue;
    children.emplace(parent, id);
    // An orphan with a session of its own is a daemon, which others may be using.
    if (members_.contains(id) ||
        (session == getsid(0) && contains(read_of_process(entry.path() / "environ"), variable_)))
      found.push_back(id);
  }
  members_.clear();
  while (!found.empty()) {
    const pid_t id = found.back();
    found.pop_back();
    if (!members_.insert(id).second) continue;
    for (auto [child, last] = children.equal_range(id); child != last; ++child) found.push_back(child->second);
  }
}

void ProcessFamily::end() {
  using namespace std::chrono_literals;
  look();
  for (const pid_t id : members_) kill(id, SIGTERM);
  // One that cannot be killed, as under sudo, must not hold up what follows.
  for (const auto start = Clock::now(); !members_.empty() && since(start) < 6s; look()) {
    if (since(start) > 5s) {
      for (const pid_t id : members_) kill(id, SIGKILL);
    }
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace k8slab
