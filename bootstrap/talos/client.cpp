#include "bootstrap/talos/client.h"

#include <fmt/format.h>

// Field numbers are those of api/machine/machine.proto and api/common/common.proto in Talos 1.7 to 1.12.

namespace k8slab {

TalosClient::TalosClient(Ip node, Endpoint endpoint, TlsCredentials credentials, Duration timeout)
    : node_(node), endpoint_(std::move(endpoint)), credentials_(std::move(credentials)), timeout_(timeout) {}

std::vector<Message> TalosClient::stream(const std::string& method, const Message& request) const {
  // libcurl offers HTTP/2 on every TLS connection, and reports trailers as headers.
  const auto response =
      send({.url = fmt::format("https://{}:{}/machine.MachineService/{}", node_.str(), talos_port, method),
            .method = "POST",
            .headers = {"Content-Type: application/grpc", "TE: trailers"},
            .body = grpc_frame(request),
            .tls = credentials_,
            .connect_to = endpoint_,
            .timeout = timeout_});
  const auto status = parse_unsigned(response.header("grpc-status"));
  if (!status) throw ConnectionError(fmt::format("{}: HTTP {} with no gRPC status", method, response.status));
  if (*status == 0) return grpc_messages(response.body);

  const std::string message =
      fmt::format("{}: {} (gRPC status {})", method, url_decode(response.header("grpc-message")), *status);
  constexpr std::uint64_t deadline_exceeded = 4;
  constexpr std::uint64_t unavailable = 14;
  if (*status == deadline_exceeded || *status == unavailable) throw ConnectionError(message);
  throw GrpcError(static_cast<GrpcStatus>(*status), message);
}

Message TalosClient::call(const std::string& method, const Message& request) const {
  const auto replies = stream(method, request);
  if (replies.size() != 1) throw Error(fmt::format("{}: expected one reply, got {}", method, replies.size()));
  Message item = replies.front().message(1);
  if (const auto error = item.message(1).text(2); !error.empty())
    throw GrpcError(GrpcStatus::unknown, method + ": " + error);
  return item;
}

std::string TalosClient::version() const {
  return call("Version").message(2).text(1);
}

void TalosClient::bootstrap() const {
  try {
    call("Bootstrap");
  } catch (const GrpcError& error) {
    // Talos looks for etcd's data twice, and reports the second find as a plain error.
    if (error.status != GrpcStatus::already_exists && !contains(error.message, "etcd data directory is not empty"))
      throw;
  }
}

std::vector<TalosService> TalosClient::services() const {
  std::vector<TalosService> services;
  for (const auto& info : call("ServiceList").messages(2)) {
    const auto events = info.message(3).messages(1);
    services.push_back(
        {info.text(1), info.text(2), info.message(4).number(2) != 0, events.empty() ? "" : events.back().text(1)});
  }
  return services;
}

std::vector<EtcdMember> TalosClient::etcd_members() const {
  std::vector<EtcdMember> members;
  for (const auto& member : call("EtcdMemberList", Message().add(1, 1)).messages(3)) {
    members.push_back({member.number(2), member.text(3), member.number(6) != 0});
  }
  return members;
}

void TalosClient::remove_etcd_member(std::uint64_t id) const {
  try {
    call("EtcdRemoveMemberByID", Message().add(1, id));
  } catch (const GrpcError& error) {
    if (error.status != GrpcStatus::not_found) throw;
  }
}

std::string TalosClient::service_log(const std::string& service, int lines) const {
  std::string log;
  for (const auto& data : stream("Logs", Message().add(1, "system").add(2, service).add(5, lines))) log += data.text(2);
  return log;
}

}  // namespace k8slab
