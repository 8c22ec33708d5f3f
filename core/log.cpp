#include "core/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/dist_sink.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "core/units.h"
#include "core/url_login.h"

namespace k8slab {
namespace {

const std::shared_ptr<spdlog::sinks::dist_sink_mt>& sinks() {
  static const auto all = std::make_shared<spdlog::sinks::dist_sink_mt>();
  return all;
}

void add_sink(const spdlog::sink_ptr& sink, const char* pattern) {
  sink->set_pattern(pattern);
  sinks()->add_sink(sink);
}

}  // namespace

void log_verbosely() {
  add_sink(std::make_shared<spdlog::sinks::stderr_sink_mt>(), "%T   %v");
}

void log_to_file(const std::string& path) {
  static spdlog::sink_ptr file;
  sinks()->remove_sink(file);
  file = std::make_shared<spdlog::sinks::rotating_file_sink_mt>(path, 4 * MiB, 1);
  add_sink(file, "%Y-%m-%d %T.%e %v");
}

void log_debug(const std::string& message) {
  static spdlog::logger logger("k8slab", sinks());
  logger.info(without_logins(message));
  logger.flush();
}

}  // namespace k8slab
