#include "images/registry_access.h"

#include <fmt/format.h>

#include <utility>

#include "core/tasks.h"
#include "core/yaml.h"
#include "images/mirrors.h"

namespace k8slab {
namespace {

std::string challenge_parameter(const std::string& challenge, const std::string& name) {
  const auto start = lower(challenge).find(name + "=\"");
  if (start == std::string::npos) return {};
  return split(challenge.substr(start + name.size() + 2), '"').front();
}

LoginRefused refusal_of(const Login& login, const std::string& host) {
  return LoginRefused(fmt::format("{} refused the login from {}", host, login.origin),
                      login.origin == login_in_the_file
                          ? "Correct it under `logins`."
                          : fmt::format("Log in again, with `docker login {0}` or `podman login {0}`.", host));
}

}  // namespace

RegistryAccess::RegistryAccess(const std::string& api, std::string repository, const RegistryTrust& trust)
    : is_encrypted_(api.starts_with("https:")), repository_(std::move(repository)) {
  const std::string place = printable_url(api).substr(api.find("://") + 3) + "/";
  host_ = replace_all(split(place, '/').front(), "registry-1.docker.io", "docker.io");
  full_name_ = host_ + place.substr(place.find("/v2/") + 3) + repository_;
  authorities_ = join(trust.authorities, "") + find_authorities(host_);
  if (const auto given = trust.logins.find(host_); given != trust.logins.end() && !given->second.basic.empty()) {
    login_ = given->second;
    has_looked_for_login_ = true;
  }
}

HttpResponse RegistryAccess::ask_for_token(const std::string& challenge, const std::optional<Login>& login,
                                           Duration timeout) const {
  std::string scope = challenge_parameter(challenge, "scope");
  if (scope.empty() && !repository_.empty()) scope = "repository:" + repository_ + ":pull";
  const auto query = "service=" + url_encode(challenge_parameter(challenge, "service")) +
                     (scope.empty() ? "" : "&scope=" + url_encode(scope));
  HttpRequest request{.url = challenge_parameter(challenge, "realm"), .authorities = authorities_, .timeout = timeout};
  if (login && is_encrypted_ && !request.url.starts_with("https:"))
    throw Error(fmt::format("{} wants its login sent to {}, without encryption", host_, printable_url(request.url)));
  if (login && !login->identity_token.empty()) {
    request.method = "POST";
    request.body =
        query + "&grant_type=refresh_token&client_id=k8slab&refresh_token=" + url_encode(login->identity_token);
  } else {
    request.url += (contains(request.url, "?") ? "&" : "?") + query;
    if (login) request.headers = {"Authorization: Basic " + login->basic};
  }
  return timeout > Duration(0) ? send(request) : get_with_retries(request);
}

void RegistryAccess::answer(const std::string& challenge, Duration timeout) {
  try {
    if (!std::exchange(has_looked_for_login_, true)) login_ = find_login(full_name_);
  } catch (const Error& error) {
    login_problem_ = error.message;
  }
  if (!lower(challenge).starts_with("bearer")) {
    if (login_) headers_ = {"Authorization: Basic " + login_->basic};
    return;
  }
  auto response = ask_for_token(challenge, is_login_refused_ ? std::nullopt : login_, timeout);
  if (login_ && !is_login_refused_ && response.status >= 400 && response.status <= 403) {
    // A login that has expired must not keep anyone from a public image.
    is_login_refused_ = true;
    response = ask_for_token(challenge, std::nullopt, timeout);
  }
  take_token(response, challenge);
}

void RegistryAccess::take_token(const HttpResponse& response, const std::string& challenge) {
  const std::string realm = challenge_parameter(challenge, "realm");
  expect_success(response, realm);
  // The parser's own message would quote the token.
  const Json token = Json::parse(response.body, nullptr, false);
  if (!token.is_object()) throw Error(printable_url(realm) + " did not answer with a token");
  headers_ = {"Authorization: Bearer " + text_at(token, text_at(token, "/token").empty() ? "/access_token" : "/token")};
}

void RegistryAccess::explain(const HttpError& error) const {
  const long status = error.response.status;
  const std::string log_in = fmt::format("`docker login {0}` or `podman login {0}`", host_);
  if (status == 429) {
    throw Error(host_ + " limits how many images it gives out: HTTP 429",
                fmt::format("Try again later, {}name a mirror under `mirrors`.",
                            login_ ? "or " : "log in with " + log_in + ", or "));
  }
  if (status != 401 && status != 403) throw error;
  const bool sent_password = !headers_.empty() && headers_.front().starts_with("Authorization: Basic");
  if (login_ && (is_login_refused_ || (sent_password && status == 401))) throw refusal_of(*login_, host_);
  if (login_)
    throw Error(fmt::format("{} does not exist, or the login from {} may not read it", full_name_, login_->origin),
                "Check its name.");
  throw Error(fmt::format("{} is private, or does not exist{}", full_name_,
                          login_problem_.empty() ? "" : "; " + login_problem_),
              "Check its name, or log in with " + log_in + ".");
}

void RegistryAccess::run(const HttpRequest& request, const std::function<void(const HttpRequest&)>& send_it) {
  const auto attempt = [&] {
    HttpRequest whole = request;
    whole.headers.insert(whole.headers.end(), headers_.begin(), headers_.end());
    whole.authorities = authorities_;
    send_it(whole);
  };
  std::string challenge;
  try {
    try {
      attempt();
    } catch (const HttpError& error) {
      if (error.response.status != 401) throw;
      answer(challenge = error.response.header("www-authenticate"), request.timeout);
      attempt();
    }
  } catch (const HttpError& error) {
    // Some registries give a token for a login that has expired, and then refuse it even a public image.
    if (error.response.status != 403 || !login_ || repository_.empty() || !lower(challenge).starts_with("bearer"))
      explain(error);
    try {
      take_token(ask_for_token(challenge, std::nullopt, request.timeout), challenge);
      attempt();
    } catch (const HttpError&) {
      explain(error);
    }
  }
}

void RegistryAccess::expect_login_accepted() const {
  if (is_login_refused_) throw refusal_of(login_.value(), host_);
}

void check_logins(const RegistryTrust& trust, Reporter& reporter) {
  for_each_parallel(trust.logins, [&](const auto& entry) {
    const std::string api = registry_api({}, entry.first);
    RegistryAccess access(api, "", trust);
    try {
      access.run({.url = api + "/", .timeout = std::chrono::seconds(10)},
                 [](const HttpRequest& request) { expect_success(send(request), request.url); });
    } catch (const LoginRefused&) {
      throw;
    } catch (const Error& error) {
      reporter.warn(fmt::format("the login for {} could not be checked from here: {}", entry.first, error.message));
    }
    access.expect_login_accepted();
  });
}

}  // namespace k8slab
