//go:build linux

package main

import (
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// keystrokeGap is a fast typist's.
const keystrokeGap = 60 * time.Millisecond

// envoyProxies is the largest CRD of envoyproxy/gateway.
const envoyProxies = "charts/gateway-helm/charts/crds/crds/generated/gateway.envoyproxy.io_envoyproxies.yaml"

// typingAll types into the first validation of a policy, on which all the later ones may depend, and into a rule of a CRD.
func (b *bench) typingAll() {
	const anchor, field = "c.securityContext.runAsUser > 0", "imagePullPolicy"
	template := largePolicy(98) + branches(8) + standingWarning
	for i, input := range []struct{ name, file, text, anchor, field string }{
		{"a policy of 10 validations on four kinds", "policy.yaml", largePolicy(9) + standingWarning, anchor, field},
		{"a policy of 100 validations on four kinds", "policy.yaml", largePolicy(99) + standingWarning, anchor, field},
		{"the same in a Helm template with 8 branches", "templates/policy.yaml", template, anchor, field},
		{"the HTTPRoute CRD", "crd.yaml", read(b.httpRoutes()), "self.filter(", "filter"},
	} {
		dir := filepath.Join(b.scratch, fmt.Sprint("typing", i))
		write(filepath.Join(dir, input.file), input.text)
		b.typing(input.name, dir, input.file, input.anchor, input.field)
	}
	if b.envoyGateway != "" {
		b.typing("the EnvoyProxy CRD, in its repository", b.envoyGateway, envoyProxies, "self.minVersion == ", "ciphers")
	}
}

// typing types a name that grows into the first expression that has anchor, so that no keystroke gives a text that was
// seen before. Completion is asked for once the diagnostics have come, and must offer field.
func (b *bench) typing(name, dir, file, anchor, field string) {
	const keystrokes = 100
	c := startClient(dir, b.preadmit, "lsp")
	defer c.stop()
	c.open(filepath.Join(dir, file))
	c.awaitRest() // people look before they type
	at := strings.Index(c.text, anchor) + strings.Index(anchor, ".") + 1
	var diagnosed, completed []time.Duration
	for i := range keystrokes {
		time.Sleep(keystrokeGap)
		began := time.Now()
		c.edit(at+i, at+i, string(rune('a'+i%26)))
		c.await(c.path, func(p publication) bool {
			return p.Version == c.version && slices.ContainsFunc(p.Diagnostics, isAboutAName)
		})
		diagnosed = append(diagnosed, time.Since(began))
		began = time.Now()
		items := c.call("textDocument/completion", object{"textDocument": c.document(), "position": c.position(at + i + 1)})
		completed = append(completed, time.Since(began))
		if !strings.Contains(fmt.Sprint(items), field) {
			log.Fatalf("completion gave %s", items)
		}
	}
	row("keystroke to diagnostics in "+name, spread(diagnosed), "completion: "+spread(completed), "")
}

func isAboutAName(d struct{ Code any }) bool {
	return d.Code == "unknown-field" || d.Code == "undeclared"
}
