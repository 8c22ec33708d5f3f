#pragma once

#include "images/download.h"
#include "images/logins.h"

namespace k8slab {

/// A registry wants a login, and has refused the one that this machine has.
struct LoginRefused : Error {
  using Error::Error;
};

/// Gets into one repository of a registry, with the user's login where there is one.
class RegistryAccess {
 public:
  /// `api` is the URL of the registry or its mirror, up to the repository's name. Only a login for that host is used.
  RegistryAccess(const std::string& api, std::string repository, const RegistryTrust& trust);

  /// Calls `send_it` with the request and what lets it in, and again with a new token if it throws a 401. A single
  /// attempt is made at a token if the request has a timeout.
  void run(const HttpRequest& request, const std::function<void(const HttpRequest&)>& send_it);

  /// The registry may have let the request in all the same, as it would anyone's.
  void expect_login_accepted() const;

 private:
  void answer(const std::string& challenge, Duration timeout);
  void take_token(const HttpResponse& response, const std::string& challenge);
  HttpResponse ask_for_token(const std::string& challenge, const std::optional<Login>& login, Duration timeout) const;
  [[noreturn]] void explain(const HttpError& error) const;

  bool is_encrypted_;
  std::string host_;
  std::string repository_;
  /// With the host, and any project of a mirror.
  std::string full_name_;
  std::string authorities_;
  Strings headers_;
  bool has_looked_for_login_ = false;
  std::optional<Login> login_;
  bool is_login_refused_ = false;
  /// Why no login could be read. It matters only if the registry turns out to want one.
  std::string login_problem_;
};

/// Throws if a registry refuses its login, and warns of one that this machine cannot ask.
void check_logins(const RegistryTrust& trust, Reporter& reporter);

}  // namespace k8slab
