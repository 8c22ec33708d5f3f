#include "virt/events.h"

#include <thread>

#include "virt/internal.h"

namespace k8slab {

void start_event_loop() {
  static std::once_flag once;
  std::call_once(once, [] {
    check(virEventRegisterDefaultImpl(), "start its event loop");
    std::thread([] {
      while (virEventRunDefaultImpl() == 0) {
      }
    }).detach();
  });
}

DomainEvents::DomainEvents(_virConnect* connection) : connection_(connection) {
  const virConnectDomainEventCallback on_event = [](virConnectPtr, virDomainPtr domain, int event, int, void* data) {
    Record& record = **static_cast<std::shared_ptr<Record>*>(data);
    const std::scoped_lock lock(record.mutex);
    History& history = record.domains[virDomainGetName(domain)];
    if (event == VIR_DOMAIN_EVENT_STARTED) history = {};
    if (event == VIR_DOMAIN_EVENT_STOPPED) history = {.is_stopped = true};
    if (event == VIR_DOMAIN_EVENT_SUSPENDED) history.is_paused = true;
    if (event == VIR_DOMAIN_EVENT_RESUMED) history.is_paused = false;
    if (event == VIR_DOMAIN_EVENT_CRASHED) history.has_panicked = true;
    return 0;
  };
  // libvirt takes every kind of callback as one type.
  callback_ = virConnectDomainEventRegisterAny(
      connection, nullptr, VIR_DOMAIN_EVENT_ID_LIFECYCLE,
      reinterpret_cast<virConnectDomainEventGenericCallback>(reinterpret_cast<void (*)()>(on_event)),
      new std::shared_ptr(record_), [](void* data) { delete static_cast<std::shared_ptr<Record>*>(data); });
  check(callback_, "watch its domains");
}

DomainEvents::~DomainEvents() {
  virConnectDomainEventDeregisterAny(connection_, callback_);
}

DomainEvents::History DomainEvents::of(const std::string& domain) const {
  const std::scoped_lock lock(record_->mutex);
  return record_->domains[domain];
}

}  // namespace k8slab
