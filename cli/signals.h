#pragma once

namespace lakedex::cli {

/// Makes Ctrl-C and SIGTERM a request to stop, so that the command can undo its work and free its locks. One that
/// has not stopped within a second is ended all the same, which a table survives as it does a crash.
void CatchStopSignals();
bool IsAskedToStop();
/// Ends the process by the signal that came, if one did, as shells expect.
void EndIfAskedToStop();

}  // namespace lakedex::cli
