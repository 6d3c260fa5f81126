package lsp

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.lsp.dev/protocol"
)

const (
	// progressDelay keeps quick work from making the client's status line flicker.
	progressDelay    = 300 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// progress tells the client how far some long work has come.
type progress struct {
	mu          sync.Mutex
	done, total int
}

func (p *progress) set(done, total int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.done, p.total = done, total
}

func (p *progress) report() protocol.WorkDoneProgressReport {
	p.mu.Lock()
	defer p.mu.Unlock()
	report := protocol.WorkDoneProgressReport{Kind: "report", Percentage: new(uint32(0))}
	if p.total > 0 {
		report.Message = new(fmt.Sprintf("%d/%d", p.done, p.total))
		report.Percentage = new(uint32(100 * p.done / p.total))
	}
	return report
}

// withProgress runs work that the user can watch and cancel. The token is the client's, or nil.
func (s *server) withProgress(ctx context.Context, token protocol.ProgressToken, title string,
	work func(context.Context, *progress) error) error {
	p := &progress{}
	if token == nil && !s.client.progress {
		return work(ctx, p)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if token != nil {
		// The client's token is good only until the request is answered.
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			s.showProgress(ctx, token, title, p, cancel)
		}()
		defer func() { cancel(); <-ended }()
		return work(ctx, p)
	}
	timer := time.AfterFunc(progressDelay, func() {
		token := protocol.String(fmt.Sprint("preadmit/", s.progressCount.Add(1)))
		if s.ask(s.ctx, protocol.MethodWindowWorkDoneProgressCreate, &protocol.WorkDoneProgressCreateParams{Token: token}, nil) == nil {
			s.showProgress(ctx, token, title, p, cancel)
		}
	})
	defer timer.Stop()
	return work(ctx, p)
}

// showProgress reports until ctx ends.
func (s *server) showProgress(ctx context.Context, token protocol.ProgressToken, title string, p *progress, cancel context.CancelFunc) {
	s.cancels.Store(token, cancel)
	defer s.cancels.Delete(token)
	send := func(value any) {
		s.notify(protocol.MethodProgress, &protocol.ProgressParams{Token: token, Value: rawJSON(value)})
	}
	send(&protocol.WorkDoneProgressBegin{Kind: "begin", Title: title, Cancellable: new(true), Percentage: new(uint32(0))})
	defer send(&protocol.WorkDoneProgressEnd{Kind: "end"})
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			send(new(p.report()))
		}
	}
}

func (s *server) cancelProgress(params *protocol.WorkDoneProgressCancelParams) error {
	s.cancel(params.Token)
	return nil
}
