#include "core/read_ahead.h"

#include <condition_variable>
#include <deque>

#include "core/tasks.h"

namespace k8slab {
namespace {

class PieceQueue {
 public:
  void push(std::string piece) {
    const auto lock = await([&] { return pieces_.size() < 16; });
    pieces_.push_back(std::move(piece));
    changed_.notify_one();
  }

  std::string pop() {
    const auto lock = await([&] { return !pieces_.empty(); });
    std::string piece = std::move(pieces_.front());
    pieces_.pop_front();
    changed_.notify_one();
    return piece;
  }

 private:
  std::unique_lock<std::mutex> await(const std::function<bool()>& holds) {
    std::unique_lock lock(mutex_);
    check_cancelled();
    while (!changed_.wait_for(lock, Duration(50), holds)) check_cancelled();
    return lock;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> pieces_;
};

}  // namespace

void read_ahead(const std::function<std::string()>& next, const ChunkSink& sink) {
  PieceQueue queue;
  const auto produce = [&] {
    for (std::string piece; !(piece = next()).empty();) queue.push(std::move(piece));
    queue.push({});
  };
  const auto consume = [&] {
    for (std::string piece; !(piece = queue.pop()).empty();) sink(piece);
  };
  run_parallel({produce, consume});
}

}  // namespace k8slab
