#include "addons/own_registry.h"

#include <fmt/format.h>

#include "addons/embedded.h"
#include "core/digest.h"
#include "core/tasks.h"
#include "images/registry.h"
#include "kube/registry_hosting.h"

namespace k8slab {

Objects registry_objects(const Cluster& cluster) {
  Objects objects = parse_manifest(embedded::registry_yaml, "registry.yaml");
  find_object(objects, "Deployment", registry_addon)["spec"]["template"]["spec"]["nodeSelector"] = {
      {"kubernetes.io/hostname", cluster.first_control_plane().name}};
  Json& container = find_container(objects, "registry");
  set_variable(container, "REGISTRY_HTTP_ADDR", fmt::format(":{}", registry_port));
  container["startupProbe"] = {{"httpGet", {{"scheme", "HTTPS"}, {"port", registry_port}, {"path", "/v2/"}}},
                               {"periodSeconds", 2},
                               {"timeoutSeconds", 10},
                               {"failureThreshold", 150}};
  objects.push_back(registry_hosting(cluster.registry, cluster.registry));
  return objects;
}

Json registry_certificate(const Cluster& cluster, const Identity& authority) {
  const Identity identity =
      issue_server(authority, {registry_addon}, "DNS:localhost,IP:127.0.0.1,IP:" + cluster.registry_endpoint().host);
  return {{"apiVersion", "v1"},
          {"kind", "Secret"},
          {"metadata", {{"name", registry_addon}, {"namespace", "kube-system"}}},
          {"type", "kubernetes.io/tls"},
          {"data", {{"tls.crt", base64(identity.certificate)}, {"tls.key", base64(identity.key)}}}};
}

bool is_in_own_registry(const Cluster& cluster, const std::string& image) {
  return ImageReference::parse(image).registry == cluster.registry;
}

bool has_been_pushed(const std::string& image, const Endpoint& endpoint, const TlsCredentials& tls, Duration timeout) {
  const auto reference = ImageReference::parse(image);
  HttpResponse response;
  // Its node may just have started.
  wait_until("the registry", timeout, [&]() -> Pending {
    response = send({.url = fmt::format("https://localhost/v2/{}/manifests/{}", reference.repository,
                                        reference.digest.empty() ? reference.tag : reference.digest),
                     .method = "HEAD",
                     .headers = {accept_manifests},
                     .tls = tls,
                     .connect_to = endpoint,
                     .timeout = timeout});
    return {};
  });
  return response.status != 404;
}

}  // namespace k8slab
