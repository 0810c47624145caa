#include "gil.h"

#include <arrow/record_batch.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <optional>
#include <thread>
#include <utility>

#include "lakedex/interrupt.h"
#include "lakedex/progress.h"

namespace lakedex::python {
namespace {

namespace nb = nanobind;

/// How long the exit waits for an interrupted write to roll back and give up its lock.
constexpr std::chrono::seconds kExitPatience(10);
/// And for a callback to return. Were it to wake later, pyarrow's frames around it would abort the program.
constexpr std::chrono::seconds kCallbackPatience(1);

std::atomic<std::thread::id> exiting_thread;
std::atomic<int> all_open_calls = 0;
std::atomic<int> open_callbacks = 0;
thread_local int own_open_calls = 0;

/// Whether another thread is ending the program.
bool IsLeftBehind() {
  const std::thread::id exiting = exiting_thread;
  return exiting != std::thread::id() && exiting != std::this_thread::get_id();
}

void SleepIfLeftBehind() {
  while (IsLeftBehind()) pause();
}

void CountCalls(int change) {
  own_open_calls += change;
  all_open_calls += change;
}

struct OpenCall {
  OpenCall() { CountCalls(1); }
  OpenCall(const OpenCall&) = delete;
  OpenCall& operator=(const OpenCall&) = delete;
  ~OpenCall() { CountCalls(-1); }
};

void WaitAtExit(std::chrono::seconds patience, bool (*is_done)()) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!is_done() && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void EndOtherCalls() {
  exiting_thread = std::this_thread::get_id();
  const nb::gil_scoped_release released;
  WaitAtExit(kCallbackPatience, [] { return open_callbacks <= 0; });
  WaitAtExit(kExitPatience, [] { return all_open_calls == own_open_calls; });
  AwaitIdleThreads(kExitPatience);
}

class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  // NOLINTNEXTLINE(bugprone-unsafe-to-allow-exceptions): if Python unwinds the thread, `outside` must be destroyed.
  ~ReleasedGil() noexcept(false) {
    const OutsideEngine outside;
    PyEval_RestoreThread(state_);
    if (IsLeftBehind()) PyEval_SaveThread();
  }

 private:
  OpenCall call_;
  PyThreadState* state_ = PyEval_SaveThread();
};

class ForwardingReader : public arrow::RecordBatchReader {
 public:
  explicit ForwardingReader(ReaderPtr rows) : rows_(std::move(rows)) {}
  std::shared_ptr<arrow::Schema> schema() const override { return rows_->schema(); }
  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override { return rows_->ReadNext(batch); }
  arrow::Status Close() override { return rows_->Close(); }

 protected:
  ReaderPtr rows_;
};

struct PythonReader final : ForwardingReader {
  using ForwardingReader::ForwardingReader;
  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    const OutsideEngine outside;
    return ForwardingReader::ReadNext(batch);
  }
};

/// The engine's threads may need the GIL for a filter, so a thread that has it must not wait for them.
template <typename Function>
auto WithoutAnyGil(const Function& wait) {
  std::optional<ReleasedGil> released;
  if (Py_IsInitialized() != 0 && PyGILState_Check() != 0) released.emplace();
  return wait();
}

struct EngineReader final : ForwardingReader {
  using ForwardingReader::ForwardingReader;
  ~EngineReader() override {
    WithoutAnyGil([&] { rows_.reset(); });
  }
  arrow::Status Close() override {
    return WithoutAnyGil([&] { return rows_->Close(); });
  }
  /// The other library may join its threads at exit, so they get an error, once it is too late for Python to print it.
  arrow::Status ReadNext(std::shared_ptr<arrow::RecordBatch>* batch) override {
    if (const OpenCall call; !IsLeftBehind()) return WithoutAnyGil([&] { return rows_->ReadNext(batch); });
    WaitAtExit(kExitPatience, [] { return Py_IsInitialized() == 0; });
    return arrow::Status::Cancelled("the program is ending");
  }
};

}  // namespace

/// An exit handler may still join a thread. Python frees the handlers after it has run the last, so that is our cue.
void StopDaemonThreadsAtExit() {
  static bool has_run = false;
  const nb::capsule cue(&has_run, [](void* /*flag*/) noexcept {
    if (has_run) EndOtherCalls();
  });
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([](nb::handle /*cue*/) { has_run = true; }), cue);
  pthread_atfork(nullptr, nullptr, [] {
    all_open_calls = own_open_calls;
    open_callbacks = 0;
  });
}

void RunWithoutGil(const std::function<void()>& work) {
  std::exception_ptr raised;
  const Interruptible interruptible([&] {
    if (IsLeftBehind()) return true;
    const WithGil held;
    if (PyErr_CheckSignals() != 0) raised = std::make_exception_ptr(nb::python_error());
    return raised != nullptr;
  });
  try {
    const ProgressBars progress_bars;
    const ReleasedGil released;
    if (!IsLeftBehind()) work();
  } catch (...) {
    if (!raised) throw;
  }
  if (raised) std::rethrow_exception(raised);
}

OutsideEngine::OutsideEngine() : open_calls_(own_open_calls) {
  CountCalls(-open_calls_);
  SleepIfLeftBehind();
  ++open_callbacks;
}

/// It also runs when Python unwinds the thread.
OutsideEngine::~OutsideEngine() {
  --open_callbacks;
  SleepIfLeftBehind();
  CountCalls(open_calls_);
}

WithGil::~WithGil() {
  const bool is_unwound = IsLeftBehind() && Py_IsInitialized() == 0;
  if (!is_unwound) PyGILState_Release(state_);
}

ReaderPtr ReadFromEngine(ReaderPtr rows) { return std::make_shared<PythonReader>(std::move(rows)); }

ReaderPtr ReadFromOutside(ReaderPtr rows) { return std::make_shared<EngineReader>(std::move(rows)); }

}  // namespace lakedex::python
