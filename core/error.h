#pragma once

#include <exception>
#include <string>
#include <utility>

namespace k8slab {

/// A failure that says what went wrong and what to do next.
struct Error : std::exception {
  explicit Error(std::string what_failed, std::string what_to_do = {}, std::string log_tail = {})
      : message(std::move(what_failed)), hint(std::move(what_to_do)), evidence(std::move(log_tail)) {}
  const char* what() const noexcept override { return message.c_str(); }

  std::string message;
  std::string hint;
  std::string evidence;
};

/// A wrong command line or a bad cluster file: exit code 2.
struct UsageError : Error {
  using Error::Error;
};

/// Something that k8slab stored is not as it was written.
struct Damaged : Error {
  using Error::Error;
};

/// A peer could not be reached or dropped the connection, so trying again may help.
struct ConnectionError : Error {
  using Error::Error;
};

/// The user interrupted the command, or a parallel task failed and the rest were stopped.
struct Cancelled : std::exception {
  const char* what() const noexcept override { return "interrupted"; }

  /// The state of what was being waited for.
  std::string evidence;
};

}  // namespace k8slab
