// Package panics keeps a fault in background work from ending the server.
package panics

import (
	"errors"
	"log/slog"
	"runtime/debug"
)

// AsError logs a panic and makes it the error of the function that defers it. The
// error gives no detail, since a client may see it.
func AsError(err *error, logger *slog.Logger) {
	if cause := recover(); cause != nil {
		logger.Error("background task panicked", "panic", cause, "stack", string(debug.Stack()))
		*err = errors.New("an internal error occurred")
	}
}
