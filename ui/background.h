#pragma once

#include <QObject>
#include <QThreadPool>
#include <functional>
#include <memory>

#include "core/model/error.h"

namespace rafter::ui {

// Runs slow work off the GUI thread, one job at a time. Only the newest job's outcome is delivered,
// on the GUI thread, and none is once this is destroyed.
class Background : public QObject {
 public:
  Background() { pool_.setMaxThreadCount(1); }
  ~Background() override { pool_.clear(); }

  template <class Work, class Result = std::invoke_result_t<Work>>
  void start(const Work& work, const std::type_identity_t<std::function<void(Result)>>& done,
             const std::function<void(const Error&)>& failed) {
    cancel();
    pool_.start([=, this, generation = generation_] {
      std::function<void()> deliver;
      try {
        deliver = [done, result = std::make_shared<Result>(work())] { done(std::move(*result)); };
      } catch (const std::exception& exception) {
        deliver = [failed, error = as_error(exception)] { failed(error); };
      }
      QMetaObject::invokeMethod(this, [=, this] {
        if (generation == generation_) deliver();
      });
    });
  }

  void cancel() {
    pool_.clear();
    ++generation_;
  }

 private:
  std::uint64_t generation_ = 0;
  QThreadPool pool_;
};

}  // namespace rafter::ui
