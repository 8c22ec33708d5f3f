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
  RegistryAccess(const std::string& api, std::string repository);

  /// Calls `request` with the headers that let it in, and again with new ones if it throws a 401. A single attempt is
  /// made at a token if there is a `timeout`.
  void run(const std::function<void(const Strings& headers)>& request, Duration timeout = {});

 private:
  void answer(const std::string& challenge, Duration timeout);
  HttpResponse ask_for_token(const std::string& challenge, const std::optional<Login>& login, Duration timeout) const;
  [[noreturn]] void explain(const HttpError& error) const;

  bool is_encrypted_;
  std::string host_;
  std::string repository_;
  /// With the host, and any project of a mirror.
  std::string full_name_;
  Strings headers_;
  bool has_looked_for_login_ = false;
  std::optional<Login> login_;
  bool is_login_refused_ = false;
  /// Why no login could be read. It matters only if the registry turns out to want one.
  std::string login_problem_;
};

}  // namespace k8slab
