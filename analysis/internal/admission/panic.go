package admission

import (
	"fmt"
	"runtime"
	"strings"
)

// catchPanic turns a panic into an error. The server's code trusts a validation that partial objects are spared,
// so a panic there may be the object's doing. One in our own code never is.
func catchPanic(err *error) {
	cause := recover()
	if cause == nil {
		return
	}
	if origin := panicOrigin(); strings.HasPrefix(origin.Function, "github.com/preadmit/") {
		*err = fmt.Errorf("a bug in preadmit, which is worth reporting: %v, in %s, line %d", cause, origin.Function, origin.Line)
	} else {
		*err = &InvalidError{Message: fmt.Sprintf("the API server's code fails on this object, which may lack a required field: %v", cause)}
	}
}

// panicOrigin finds the innermost function outside the standard library of the panic that is being recovered.
func panicOrigin() (origin runtime.Frame) {
	callers := make([]uintptr, 256)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	for afterPanic, more := false, true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		domain, _, hasPath := strings.Cut(frame.Function, "/")
		// A deferred function may have panicked again, so the last panic on the stack is the first that happened.
		if frame.Function == "runtime.gopanic" {
			afterPanic = true
		} else if afterPanic && hasPath && strings.Contains(domain, ".") {
			origin, afterPanic = frame, false
		}
	}
	return origin
}
