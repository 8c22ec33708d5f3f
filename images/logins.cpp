#include "images/logins.h"

#include <fmt/format.h>

#include "core/digest.h"
#include "core/error.h"
#include "core/files.h"
#include "core/pem.h"
#include "core/process.h"
#include "core/yaml.h"

namespace k8slab {
namespace {

/// In the order in which Podman reads them, which ends with Docker's; then Helm's.
std::vector<Path> login_files() {
  const std::string home = environment("HOME").value_or("/nonexistent");
  const Path settings = environment("XDG_CONFIG_HOME").value_or(home + "/.config");
  const Path runtime = environment("XDG_RUNTIME_DIR") ? Path(*environment("XDG_RUNTIME_DIR")) / "containers"
                                                      : Path("/run/containers") / std::to_string(getuid());
  return {environment("REGISTRY_AUTH_FILE").value_or(runtime / "auth.json"), settings / "containers/auth.json",
          Path(environment("DOCKER_CONFIG").value_or(home + "/.docker")) / "config.json",
          environment("HELM_REGISTRY_CONFIG").value_or(settings / "helm/registry/config.json")};
}

/// Older entries are URLs, of which only the host counts; and Docker Hub has three names.
std::string plain_name(const std::string& entry) {
  Strings parts = split(lower(entry), '/');
  if (contains(entry, "://")) parts = {parts.at(2)};
  if (parts.front() == "index.docker.io" || parts.front() == "registry-1.docker.io") parts.front() = "docker.io";
  return join(parts, "/");
}

/// The value of the longest key that the repository lies under.
Json entry_for(const Json& entries, const std::string& repository) {
  std::string best;
  Json found;
  for (const auto& [key, value] : entries.items()) {
    const std::string name = plain_name(key);
    if (name.size() <= best.size() || !(repository + "/").starts_with(name + "/")) continue;
    best = name;
    found = value;
  }
  return found;
}

std::optional<Login> ask_helper(const std::string& name, const std::string& registry) {
  const std::string program = "docker-credential-" + name;
  const Outcome outcome =
      outcome_of({program, "get"}, registry == "docker.io" ? "https://index.docker.io/v1/" : registry);
  if (outcome.exit_code != 0 && contains(outcome.output, "credentials not found")) return std::nullopt;
  const Json answer = Json::parse(outcome.output, nullptr, false);
  if (outcome.exit_code != 0 || !answer.is_object())
    throw Error(fmt::format("{} gave no login, and exited with code {}", program, outcome.exit_code));
  const std::string user = text_at(answer, "/Username");
  const std::string secret = text_at(answer, "/Secret");
  if (secret.empty()) return std::nullopt;
  return user == "<token>" ? Login{.identity_token = secret, .origin = program}
                           : Login{.basic = base64(user + ":" + secret), .origin = program};
}

std::optional<Login> login_in(const Path& file, const std::string& repository) {
  const std::string text = read_file(file);
  if (trim(text).empty()) return std::nullopt;
  // The parser's own message would quote the file.
  const Json config = Json::parse(text, nullptr, false);
  if (!config.is_object()) throw Error(file.string() + " is not JSON");
  const std::string registry = split(repository, '/').front();
  const Json entry = entry_for(field_at(config, "/auths"), repository);
  Login login{text_at(entry, "/auth"), text_at(entry, "/identitytoken"), file};
  if (login.basic.empty() && entry.contains("password"))
    login.basic = base64(text_at(entry, "/username") + ":" + text_at(entry, "/password"));
  auto written = login.basic.empty() && login.identity_token.empty() ? std::nullopt : std::optional(login);

  // An empty name exempts the registry from `credsStore`.
  if (const Json helper = entry_for(field_at(config, "/credHelpers"), registry); helper.is_string())
    return helper.get<std::string>().empty() ? written : ask_helper(helper, registry);
  // Docker prefers the store. Podman ignores it, so what it has written counts where the store has nothing.
  const std::string store = text_at(config, "/credsStore");
  if (store.empty() || (written && !can_run("docker-credential-" + store))) return written;
  const auto stored = ask_helper(store, registry);
  return stored ? stored : written;
}

}  // namespace

std::optional<Login> find_login(const std::string& repository) {
  for (const auto& file : login_files()) {
    if (std::error_code unreadable; !std::filesystem::exists(file, unreadable)) continue;
    if (auto login = login_in(file, plain_name(repository))) return login;
  }
  return std::nullopt;
}

void look_up_logins(RegistryTrust& trust) {
  for (auto& [registry, login] : trust.logins) {
    if (!login.basic.empty()) continue;
    const auto found = find_login(registry);
    if (!found || !found->identity_token.empty()) {
      throw Error(
          fmt::format("`logins` names {}, and this machine has {}", registry,
                      found ? "only an identity token for it, which a kubelet cannot use" : "no login for it"),
          fmt::format("Log in with `docker login {}`, or give a username and a password in the file.", registry));
    }
    login = *found;
  }
}

std::string find_authorities(const std::string& registry) {
  std::string pem;
  for (const Path& tool : {Path(environment("HOME").value_or("/nonexistent")) / ".config/containers",
                           Path("/etc/containers"), Path("/etc/docker")}) {
    std::error_code missing;
    for (const auto& entry : std::filesystem::directory_iterator(tool / "certs.d" / registry, missing)) {
      if (entry.path().extension() == ".crt" && access(entry.path().c_str(), R_OK) == 0)
        pem += join(certificates_in(read_file(entry.path())), "");
    }
  }
  return pem;
}

}  // namespace k8slab
