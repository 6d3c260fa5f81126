package lsp

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// A handler serves one method, given the state as it was when the message came.
type handler func(ctx context.Context, s *server, st *state, params []byte) (any, error)

// call adapts the handler of a request. Requests run side by side.
func call[P, R any](handle func(*server, context.Context, *state, *P) (R, error)) handler {
	return func(ctx context.Context, s *server, st *state, raw []byte) (any, error) {
		params, err := decode[P](raw)
		if err != nil {
			return nil, err
		}
		return handle(s, ctx, st, params)
	}
}

// notification adapts the handler of a notification. Those run in order, on the
// goroutine that reads, so they must not wait for the client or for analysis.
func notification[P any](handle func(*server, *P) error) handler {
	return func(_ context.Context, s *server, _ *state, raw []byte) (any, error) {
		params, err := decode[P](raw)
		if err != nil {
			return nil, err
		}
		return nil, handle(s, params)
	}
}

func decode[P any](raw []byte) (*P, error) {
	params := new(P)
	if len(raw) == 0 || string(raw) == "null" {
		return params, nil
	}
	if err := protocol.Unmarshal(raw, params); err != nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "bad params: %v", err)
	}
	return params, nil
}

// handle serves every message. A notification never yields an error, which would close the connection.
func (s *server) handle(pooled context.Context, request *jsonrpc2.Request) (any, error) {
	method := request.Method()
	if request.IsCall() {
		return s.handleCall(pooled, request)
	}
	if method == protocol.MethodExit {
		s.exit()
	} else if handle := s.notifications[method]; handle != nil && s.phase.Load() == serving {
		if _, err := s.invoke(s.ctx, method, handle, s.current(), request.Params()); err != nil {
			s.log("%s: %v", method, err)
		}
	}
	return nil, nil
}

func (s *server) handleCall(pooled context.Context, request *jsonrpc2.Request) (any, error) {
	method, phase, st := request.Method(), s.phase.Load(), s.current()
	handle := s.calls[method]
	switch {
	case phase == starting && method != protocol.MethodInitialize:
		return nil, jsonrpc2.NewError(jsonrpc2.ServerNotInitialized, "send initialize first")
	case phase == serving && method == protocol.MethodInitialize:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server is initialized already")
	case phase == shutDown:
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidRequest, "the server has been shut down")
	case handle == nil:
		return nil, jsonrpc2.Errorf(jsonrpc2.MethodNotFound, "no method %s", method)
	case method == protocol.MethodInitialize || method == protocol.MethodShutdown:
		// These change the phase, so the next message waits for them.
		return s.invoke(s.ctx, method, handle, st, request.Params())
	}

	// The library recycles its contexts, so none may be derived from them.
	ctx, done := s.cancellable(request.ID())
	defer done()
	jsonrpc2.Async(pooled)
	if needsScreen(method) {
		st = st.onScreen(request.Params())
	}
	result, err := s.invoke(ctx, request.Method(), handle, st, request.Params())
	if ctx.Err() != nil || errors.Is(err, context.Canceled) {
		return nil, protocol.ErrRequestCancelled
	}
	var coded *jsonrpc2.Error
	if err != nil && !errors.As(err, &coded) {
		err = jsonrpc2.NewError(jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed), err.Error())
	}
	return result, err
}

func (s *server) invoke(ctx context.Context, method string, handle handler, st *state, params []byte) (result any, err error) {
	err = s.guard(method, func() error {
		result, err = handle(ctx, s, st, params)
		return err
	})
	return result, err
}

// guard logs a panic in some work, and turns it into an error.
func (s *server) guard(name string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			s.log("panic in %s: %v\n%s", name, cause, debug.Stack())
			err = jsonrpc2.Errorf(jsonrpc2.InternalError, "preadmit has a bug in %s: %v", name, cause)
		}
	}()
	return work()
}

// cancellable returns a context that ends when the client cancels the request or the progress with this key.
func (s *server) cancellable(key any) (ctx context.Context, done func()) {
	ctx, cancel := context.WithCancel(s.ctx)
	s.cancels.Store(key, cancel)
	return ctx, func() {
		s.cancels.Delete(key)
		cancel()
	}
}

func (s *server) cancel(key any) {
	if cancel, ok := s.cancels.Load(key); ok {
		cancel.(context.CancelFunc)()
	}
}

func (s *server) cancelRequest(params *protocol.CancelParams) error {
	switch id := params.ID.(type) {
	case protocol.Integer:
		s.cancel(jsonrpc2.NewNumberID(int64(id)))
	case protocol.String:
		s.cancel(jsonrpc2.NewStringID(string(id)))
	}
	return nil
}

// notify sends a notification. A failure means that the client has gone, which Serve learns from the connection.
func (s *server) notify(method string, params any) {
	_ = s.conn.Notify(s.ctx, method, params)
}

// tell sends a request whose answer does not matter, and does not wait for it.
func (s *server) tell(method string, params any) {
	go func() { _ = s.ask(s.ctx, method, params, nil) }()
}

// ask sends a request and waits for the answer, but not for ever.
func (s *server) ask(ctx context.Context, method string, params, result any) error {
	ctx, cancel := context.WithTimeout(ctx, clientTimeout)
	defer cancel()
	_, err := s.conn.Call(ctx, method, params, result)
	return err
}

func (s *server) log(format string, args ...any) {
	s.notify(protocol.MethodWindowLogMessage,
		&protocol.LogMessageParams{Type: protocol.MessageTypeWarning, Message: fmt.Sprintf(format, args...)})
}

func (s *server) show(kind protocol.MessageType, format string, args ...any) {
	s.notify(protocol.MethodWindowShowMessage, &protocol.ShowMessageParams{Type: kind, Message: fmt.Sprintf(format, args...)})
}
