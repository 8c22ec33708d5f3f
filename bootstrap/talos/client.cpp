#include "bootstrap/talos/client.h"

#include <fmt/format.h>
#include <talos.pb.h>

#include <utility>

#include "bootstrap/talos/grpc.h"
#include "core/archive.h"

namespace k8slab {
namespace {

template <typename Request>
Request request_for(ImageStore store) {
  constexpr int containerd_of_kubernetes = 1;
  Request request;
  request.mutable_containerd()->set_driver(containerd_of_kubernetes);
  request.mutable_containerd()->set_namespace_(static_cast<int>(store));
  return request;
}

}  // namespace

TalosClient::TalosClient(Ip node, Endpoint endpoint, TlsCredentials credentials, Duration timeout)
    : node_(node), endpoint_(std::move(endpoint)), credentials_(std::move(credentials)), timeout_(timeout) {}

template <typename Reply>
std::vector<Reply> TalosClient::stream(const std::string& service, const std::string& method,
                                       const std::string& request,
                                       const std::function<std::optional<std::string>()>& next_request) const {
  // libcurl offers HTTP/2 on every TLS connection, and reports trailers as headers.
  HttpRequest post{.url = fmt::format("https://{}:{}/machine.{}/{}", node_.str(), talos_port, service, method),
                   .method = "POST",
                   .headers = {"Content-Type: application/grpc", "TE: trailers", "Expect:"},
                   .tls = credentials_,
                   .accepts_expired = accepts_expired_,
                   .connect_to = endpoint_,
                   .timeout = timeout_};
  if (next_request) {
    post.next_piece = [&, first = grpc_frame(request)]() mutable {
      if (!first.empty()) return std::exchange(first, "");
      const auto next = next_request();
      return next ? grpc_frame(*next) : "";
    };
  } else {
    // A server that answers before the request has ended resets the stream, and libcurl may then lose the answer.
    post.body = grpc_frame(request);
  }
  const auto response = send(post);
  const auto status = parse_unsigned(response.header("grpc-status"));
  if (!status) throw ConnectionError(fmt::format("{}: HTTP {} with no gRPC status", method, response.status));
  if (*status == 0) {
    std::vector<Reply> replies;
    for (const auto& bytes : grpc_messages(response.body)) {
      if (!replies.emplace_back().ParseFromString(bytes))
        throw Error(method + ": the Talos API sent a malformed message");
    }
    return replies;
  }

  const std::string message =
      fmt::format("{}: {} (gRPC status {})", method, url_decode(response.header("grpc-message")), *status);
  constexpr std::uint64_t deadline_exceeded = 4;
  constexpr std::uint64_t unavailable = 14;
  if (*status == deadline_exceeded || *status == unavailable) throw ConnectionError(message);
  throw GrpcError(static_cast<GrpcStatus>(*status), message);
}

template <typename Reply>
auto TalosClient::call(const std::string& method, const std::string& request) const {
  const auto replies = stream<Reply>("MachineService", method, request);
  if (replies.size() != 1) throw Error(fmt::format("{}: expected one reply, got {}", method, replies.size()));
  const auto& items = replies.front().messages();
  auto item = items.empty() ? std::decay_t<decltype(items[0])>() : items[0];
  if (const auto& error = item.metadata().error(); !error.empty())
    throw GrpcError(GrpcStatus::unknown, method + ": " + error);
  return item;
}

TalosClient TalosClient::accepting_expired() const {
  TalosClient lenient = *this;
  lenient.accepts_expired_ = true;
  return lenient;
}

std::string TalosClient::version() const {
  return call<machine::VersionReply>("Version").version().tag();
}

void TalosClient::bootstrap() const {
  try {
    call<machine::DoneReply>("Bootstrap");
  } catch (const GrpcError& error) {
    // Talos looks for etcd's data twice, and reports the second find as a plain error.
    if (error.status != GrpcStatus::already_exists && !contains(error.message, "etcd data directory is not empty"))
      throw;
  }
}

std::vector<TalosService> TalosClient::services() const {
  std::vector<TalosService> services;
  const auto reply = call<machine::ServicesReply>("ServiceList");
  for (const auto& info : reply.services()) {
    TalosService& service = services.emplace_back(TalosService{info.id(), info.state(), info.health().healthy()});
    for (const auto& event : info.events().events()) {
      service.last_event = event.msg();
      if (event.msg() == "Starting service" || event.msg() == "Health check successful") service.crashes = 0;
      if (contains(event.msg(), "going to restart")) ++service.crashes;
    }
  }
  return services;
}

std::vector<EtcdMember> TalosClient::etcd_members() const {
  std::vector<EtcdMember> members;
  machine::MembersRequest request;
  request.set_query_local(true);
  const auto reply = call<machine::MembersReply>("EtcdMemberList", request.SerializeAsString());
  for (const auto& member : reply.members()) members.push_back({member.id(), member.hostname(), member.is_learner()});
  return members;
}

void TalosClient::remove_etcd_member(std::uint64_t id) const {
  machine::RemoveMemberRequest request;
  request.set_member_id(id);
  try {
    call<machine::DoneReply>("EtcdRemoveMemberByID", request.SerializeAsString());
  } catch (const GrpcError& error) {
    if (error.status != GrpcStatus::not_found) throw;
  }
}

std::string TalosClient::download(const std::string& method, const std::string& request) const {
  std::string content;
  for (const auto& data : stream<machine::Data>("MachineService", method, request)) content += data.bytes();
  return content;
}

std::string TalosClient::service_log(const std::string& service, int lines) const {
  machine::LogsRequest request;
  request.set_namespace_("system");
  request.set_id(service);
  request.set_tail_lines(lines);
  return download("Logs", request.SerializeAsString());
}

std::string TalosClient::read_file(const std::string& path) const {
  machine::ReadRequest request;
  request.set_path(path);
  return download("Read", request.SerializeAsString());
}

ConfigTrial TalosClient::try_config(const std::string& config) const {
  machine::ApplyRequest request;
  request.set_data(config);
  request.set_mode(machine::AUTO);
  request.set_dry_run(true);
  const auto reply = call<machine::AppliedReply>("ApplyConfiguration", request.SerializeAsString());
  return {reply.mode() == machine::REBOOT, reply.mode_details()};
}

void TalosClient::apply_config(const std::string& config, bool at_next_boot) const {
  machine::ApplyRequest request;
  request.set_data(config);
  request.set_mode(at_next_boot ? machine::STAGED : machine::NO_REBOOT);
  call<machine::AppliedReply>("ApplyConfiguration", request.SerializeAsString());
}

void TalosClient::upgrade(const std::string& installer) const {
  machine::UpgradeRequest request;
  request.set_image(installer);
  // Without it, older releases wipe /var, and Talos refuses a control plane that etcd's quorum depends on.
  request.set_preserve(true);
  call<machine::DoneReply>("Upgrade", request.SerializeAsString());
}

StringMap TalosClient::images(ImageStore store) const {
  StringMap digests;
  for (const auto& image :
       stream<machine::Image>("ImageService", "List", request_for<machine::ImagesRequest>(store).SerializeAsString()))
    digests[image.name()] = image.digest();
  return digests;
}

void TalosClient::import_images(ImageStore store, const Path& archive, const TransferProgress& progress) const {
  const Bytes total = std::filesystem::file_size(archive);
  ArchiveReader reader(archive, ArchiveReader::Content::file);
  reader.next();
  const auto next_chunk = [&]() -> std::optional<std::string> {
    machine::ImportRequest request;
    request.mutable_image_chunk()->set_bytes(reader.read_some());
    if (progress) progress(reader.input_consumed(), total);
    return request.image_chunk().bytes().empty() ? std::nullopt : std::optional(request.SerializeAsString());
  };
  stream<machine::Empty>("ImageService", "Import", request_for<machine::ImportRequest>(store).SerializeAsString(),
                         next_chunk);
}

void TalosClient::run(const Strings& command) const {
  constexpr int privileged = 1;
  machine::RunRequest request;
  auto& spec = *request.mutable_spec() = request_for<machine::Command>(ImageStore::services);
  for (const auto& [name, digest] : images(ImageStore::services)) {
    if (contains(name, "kubelet")) spec.set_image_name(name);
  }
  if (spec.image_name().empty()) throw Error("it has no image with kubelet in its name to run a command in");
  spec.mutable_args()->Add(command.begin(), command.end());
  spec.set_profile(privileged);
  std::string output;
  for (const auto& reply : stream<machine::RunReply>("DebugService", "ContainerRun", request.SerializeAsString())) {
    output += reply.stdout_data();
    if (reply.exit_code() != 0)
      throw Error(fmt::format("{} exited with code {}", command.front(), reply.exit_code()), "", tail(output));
  }
}

}  // namespace k8slab
