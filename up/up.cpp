#include "up/up.h"

#include "up/session.h"

namespace k8slab {

UpResult up(const Request& request, Reporter& reporter, Reached& reached) {
  Phases phases(reporter);
  Session session(request, phases, reporter);
  execute(session, request.confirm, phases, reached);
  return session.result();
}

UpResult up(const Request& request, Reporter& reporter) {
  Reached reached{};
  return up(request, reporter, reached);
}

UpResult plan_up(const Request& request, Reporter& reporter) {
  Phases phases(reporter);
  Session session(request, phases, reporter);
  session.plan();
  session.check();
  UpResult result = session.result();
  result.images = session.render_addons();
  return result;
}

}  // namespace k8slab
