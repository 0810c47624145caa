#include "signals.h"

#include <sys/time.h>

#include <atomic>
#include <csignal>

namespace lakedex::cli {
namespace {

std::atomic<int> received = 0;

void AskToStop(int signal) {
  constexpr itimerval kGrace = {.it_value = {.tv_usec = 700'000}};
  if (received.exchange(signal) != 0) return;
  std::signal(SIGALRM, [](int) { EndIfAskedToStop(); });
  setitimer(ITIMER_REAL, &kGrace, nullptr);
}

}  // namespace

void CatchStopSignals() {
  for (const int signal : {SIGINT, SIGTERM}) {
    if (std::signal(signal, AskToStop) == SIG_IGN) std::signal(signal, SIG_IGN);  // As for a job in the background.
  }
}

bool IsAskedToStop() { return received != 0; }

void EndIfAskedToStop() {
  if (!IsAskedToStop()) return;
  std::signal(received, SIG_DFL);
  std::raise(received);
}

}  // namespace lakedex::cli
