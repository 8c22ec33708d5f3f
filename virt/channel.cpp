#include "virt/channel.h"

#include "virt/internal.h"

namespace k8slab {
namespace {

void end_stream(virStreamPtr stream) {
  virStreamAbort(stream);
  virStreamFree(stream);
}

}  // namespace

bool is_agent_running(const Connection& connection, const std::string& domain) {
  const std::string path = std::string("//channel/target[@state='connected' and @name='") + agent_channel + "']";
  return !read_xml(existing_domain(connection, domain)).select_nodes(path.c_str()).empty();
}

AgentChannel::AgentChannel(const Connection& connection, const std::string& domain)
    : action_("talk to the agent of " + domain),
      connection_(connection.borrow()),
      stream_(check(virStreamNew(connection_.get(), VIR_STREAM_NONBLOCK), action_), end_stream) {
  const DomainHandle handle(check(virDomainLookupByName(connection_.get(), domain.c_str()), action_));
  check(virDomainOpenChannel(handle.get(), agent_channel, stream_.get(), VIR_DOMAIN_CHANNEL_FORCE), action_);
}

void AgentChannel::send_line(const std::string& line) {
  const std::string text = line + "\n";
  check(virStreamSend(stream_.get(), text.data(), text.size()), action_);
}

std::optional<std::string> AgentChannel::next_line() {
  constexpr int would_block = -2;
  std::array<char, 1024> buffer{};
  while (!contains(received_, "\n") && received_.size() < buffer.size()) {
    const int count = virStreamRecv(stream_.get(), buffer.data(), buffer.size());
    if (count == would_block) return std::nullopt;
    check(count, action_);
    if (count == 0) throw Error("the domain stopped running");
    received_.append(buffer.data(), count);
  }
  std::string line = received_.substr(0, received_.find('\n'));
  received_.erase(0, line.size() + 1);
  return line;
}

}  // namespace k8slab
