#include <fmt/format.h>

#include "cluster/sections.h"
#include "core/digest.h"
#include "core/pem.h"
#include "core/url_login.h"

namespace k8slab {
namespace {

void read_login(const Field& field, RegistryTrust& trust) {
  if (field.is_map()) field.allow_keys({"registry", "username", "password"});
  const Field name = field.is_map() ? field.required("registry") : field;
  const std::string registry = lower(name.text());
  // Not quoted, since a URL here may hold a password.
  if (name && (registry.empty() || !has_only(registry, ".:-")))
    return name.fail("expected a registry's name, such as ghcr.io or registry.example:5000");
  Login login;
  if (field["username"] || field["password"]) {
    const std::string user = field.required("username").text();
    if (contains(user, ":")) field["username"].fail("a user's name cannot hold a colon");
    login = {.basic = base64(user + ":" + field.required("password").text()), .origin = login_in_the_file};
  }
  if (!trust.logins.emplace(registry, login).second) name.fail("a second login for " + registry);
}

void read_authorities(const Field& field, RegistryTrust& trust) {
  const std::string content = field.file_content();
  const Strings found = certificates_in(content);
  if (found.empty() && std::filesystem::is_regular_file(field.path())) {
    field.fail(
        fmt::format("{} has no certificate in PEM; `openssl x509 -inform der` converts one", field.path().string()));
  }
  trust.authorities.insert(trust.authorities.end(), found.begin(), found.end());
}

Proxy read_proxy(const Field& field) {
  if (field.is_map()) field.allow_keys({"url", "except"});
  const Field url = field.is_map() ? field.required("url") : field;
  Proxy proxy{url.text()};
  if (!proxy.url.empty() &&
      (!is_http_url(proxy.url) || has_unescaped_login(proxy.url) || !has_only(proxy.url, ":/@%._~[]-!*+,=")))
    url.fail("expected a URL such as http://proxy.example:3128, with a password's special characters written as %XX");
  for (const auto& item : field["except"].items()) {
    for (const auto& part : split(item.text(), ',')) {
      if (!has_only(trim(part), ".:/*_[]-")) item.fail("expected a host, a domain such as .example, or a subnet");
      if (!trim(part).empty()) proxy.exceptions.push_back(trim(part));
    }
  }
  return proxy;
}

}  // namespace

void read_outside(const Field& root, Cluster& cluster) {
  for (const auto& field : root["logins"].items()) read_login(field, cluster.trust);
  for (const auto& field : root["caCertificates"].items()) read_authorities(field, cluster.trust);
  if (!cluster.trust.authorities.empty() && cluster.distro == Distro::talos && cluster.talos_version < Version{1, 8, 0})
    root["caCertificates"].fail("this needs Talos 1.8 or later");
  cluster.proxy = read_proxy(root["proxy"]);
}

}  // namespace k8slab
