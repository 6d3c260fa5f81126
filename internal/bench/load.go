//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// settling measures all the work that one edit sets off in a large workspace, and then all that its save does.
func (b *bench) settling() {
	b.settle("among 500 policies with their tests", filepath.Join(b.workload(500, 10), "preadmit"), "policy-0.yaml", "<= ")
	if b.envoyGateway != "" {
		b.settle("to the EnvoyProxy CRD of envoyproxy/gateway", b.envoyGateway, envoyProxies, "self.minVersion == ''")
		b.settle("to a Go marker of envoyproxy/gateway", b.envoyGateway, "api/v1alpha1/loadbalancer_types.go", "self.type == '")
	}
}

// settle types digits after the first anchor in a file.
func (b *bench) settle(name, dir, file, anchor string) {
	c := startClient(dir, b.preadmit, "lsp")
	defer c.stop()
	c.open(filepath.Join(dir, file))
	defer write(c.path, c.text)
	at := strings.Index(c.text, anchor) + len(anchor)
	var edits, saves []time.Duration
	rested, typed := c.awaitRest(), ""
	spent := func() time.Duration {
		before := rested
		rested = c.awaitRest()
		return rested - before
	}
	for i := range 2 * b.runs {
		c.edit(at, at+len(typed), strconv.Itoa(i+1))
		edits, typed = append(edits, spent()), strconv.Itoa(i+1)
		c.save()
		saves = append(saves, spent())
	}
	row("processor time after an edit "+name, spread(edits), "after its save: "+spread(saves), "")
}

// endurance gives the server's resident memory after each fifth of a long run of edits, no two of which are the same.
func (b *bench) endurance() {
	dir := filepath.Join(b.workload(1, 10), "preadmit")
	c := startClient(dir, b.preadmit, "lsp")
	c.open(filepath.Join(dir, "policy-0.yaml"))
	at := strings.Index(c.text, "<= ") + len("<= ")
	var sizes []string
	for i := 1; i <= b.edits; i++ {
		c.edit(at, at+strings.IndexByte(c.text[at:], '\n'), strconv.Itoa(i))
		c.await(c.path, func(p publication) bool { return p.Version == c.version })
		c.call("textDocument/completion", object{"textDocument": c.document(), "position": c.position(at - len("cas <= "))})
		c.call("textDocument/semanticTokens/full", object{"textDocument": c.document()})
		if i%2 == 0 {
			c.save()
		}
		if i%(b.edits/5) == 0 {
			sizes = append(sizes, strconv.Itoa(c.residentMegabytes()))
		}
	}
	row(fmt.Sprintf("server memory after each fifth of %d edits, every other saved", b.edits),
		strings.Join(sizes, ", ")+" MB", fmt.Sprintf("at most %d MB", c.stop()), "")
}
