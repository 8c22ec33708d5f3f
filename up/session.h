#pragma once

#include <list>

#include "up/file_means.h"
#include "up/file_reader.h"
#include "up/source_snapshot.h"
#include "up/up.h"
#include "up/workplace.h"
#include "virt/memory_claim.h"

namespace k8slab {

/// One command's work on one cluster, on real hypervisors.
class Session : public Site {
 public:
  /// Reads the file, and connects.
  Session(const Request& request, Phases& phases, Reporter& reporter);

  void lock() override;
  const Plan& plan() override;
  void check() override;
  void fetch() override;
  void begin_claiming() override;
  void end_claiming() override { addresses_.reset(); }
  void run(const PlanStep& step) override;

  UpResult result() const;
  /// Finds the mistakes in the user's add-ons that the plan applies, and returns their images.
  std::map<std::string, Strings> render_addons();

 private:
  /// The guests' side of a run, which begins before the first of them is started.
  struct Guests {
    Guests(const Workplace& workplace, bool accepts_cloud_init_errors);

    KubeClient api;
    Journal journal;
    Context context;
    std::set<std::string> asking_for_restart;
  };

  // In session_setup.cpp: what is found out once, before the first plan.
  void set_up();
  void set_up_from_cache();
  /// A new cluster, with the keys of the snapshot.
  void set_up_as_saved();
  void set_up_existing();

  Observed observe_all();
  Wanted read_file_for(const Observed& observed);
  Lifetime lifetime(const std::optional<Wanted>& file) const;
  /// Makes the keys that are lacking, where that locks nobody out.
  Bootstrapper& bootstrapper();
  /// How the slowest node runs.
  Accel accel() const;
  void warn_once(const std::string& warning);
  void release_memory_after(const PlanStep& step);

  const Request& request_;
  Phases& phases_;
  Reporter& reporter_;
  std::optional<FileReader> file_;
  ExistingCluster site_;
  /// Keeps a `k8slab run` from taking the name of a clone that is being replaced.
  std::optional<HostLock> no_job_;
  std::optional<SourceSnapshot> source_;
  /// By host, for a start from a snapshot.
  std::map<std::string, Offer> offers_;
  Strings own_snapshots_;
  bool is_new_ = false;
  bool is_source_checked_ = false;
  std::optional<std::map<std::string, bool>> reboots_;
  std::optional<Strings> incomplete_addons_;
  Plan plan_;
  FileMeans means_;
  std::set<std::string> warned_;
  std::optional<HypervisorLock> addresses_;
  std::list<MemoryClaim> memory_;
  /// A step has changed the domains or the networks since they were last looked at.
  bool is_look_stale_ = false;
  std::optional<Guests> guests_;
};

}  // namespace k8slab
