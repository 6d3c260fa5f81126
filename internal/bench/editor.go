//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/uri"
)

func (b *bench) editor() {
	b.firstDiagnostics()
	b.saving()
	b.memory()
}

func (b *bench) firstDiagnostics() {
	// A duplicate key is a mistake that both servers report.
	text := strings.Replace(largePolicy(18), "  name: workloads\n", "  name: workloads\n  name: twice\n", 1)
	alone, crowded := filepath.Join(b.scratch, "start", "policy.yaml"), filepath.Join(b.crowd(10_000), "open.yaml")
	write(alone, text)
	write(crowded, text)
	defer os.Remove(crowded)
	start := func(path string, command ...string) time.Duration {
		began := time.Now()
		c := startClient(filepath.Dir(path), command...)
		defer c.stop()
		c.open(path)
		c.await(path, func(p publication) bool { return len(p.Diagnostics) > 0 })
		return time.Since(began)
	}
	var ours, oursCrowded, theirs []time.Duration
	for range b.runs {
		ours, oursCrowded = append(ours, start(alone, b.preadmit, "lsp")), append(oursCrowded, start(crowded, b.preadmit, "lsp"))
		if b.yamlServer != "" {
			theirs = append(theirs, start(alone, b.yamlServer, "--stdio"))
		}
	}
	peer, share := "", ""
	if theirs != nil {
		peer, share = "yaml-language-server "+ms(percentile(theirs, 50)), ratio(percentile(ours, 50), percentile(theirs, 50))
	}
	row("server start to first diagnostics", ms(percentile(ours, 50)), peer, share)
	row("the same among 10,000 YAML files", ms(percentile(oursCrowded, 50)), "", "")
}

func spread(times []time.Duration) string {
	return fmt.Sprintf("%s, p95 %s", ms(percentile(times, 50)), ms(percentile(times, 95)))
}

// saving turns a policy's tests red and green by turns, with a new expression each time.
func (b *bench) saving() {
	dir := filepath.Join(b.workload(1, 50), "preadmit")
	c := startClient(dir, b.preadmit, "lsp")
	defer c.stop()
	c.open(filepath.Join(dir, "policy-0.yaml"))
	var times []time.Duration
	for i := range 40 {
		start := strings.Index(c.text, "<= ") + len("<= ")
		red := i%2 == 0
		limit := fmt.Sprintf("%d - %d", 5+i+map[bool]int{true: 1}[red], i)
		c.edit(start, start+strings.IndexByte(c.text[start:], '\n'), limit)
		time.Sleep(5 * keystrokeGap)
		began := time.Now()
		c.save()
		c.await(filepath.Join(dir, "policy-0.test.yaml"), func(p publication) bool {
			return red == slices.ContainsFunc(p.Diagnostics, func(d struct{ Code any }) bool { return d.Code == "test-failed" })
		})
		times = append(times, time.Since(began))
	}
	row("save to results, 50 cases, half of them failing on every other save", spread(times), "", "")
}

func (b *bench) memory() {
	dir := filepath.Join(b.shared, "corpus", "kubescape")
	c := startClient(dir, b.preadmit, "lsp")
	for _, pattern := range []string{"*.yaml", "*/*.yaml"} {
		for _, path := range must(filepath.Glob(filepath.Join(dir, pattern))) {
			c.open(path)
			c.call("textDocument/codeLens", object{"textDocument": c.document()})
		}
	}
	c.call("preadmit/runTests", object{"tests": []object{{"uri": uri.File(dir)}}})
	row("server memory, Kubescape's library all open and all tests run", fmt.Sprintf("%d MB", c.stop()), "", "")
}
