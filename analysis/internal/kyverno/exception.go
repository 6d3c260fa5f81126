package kyverno

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// An exception is a PolicyException.
type exception struct {
	doc        *source.Document
	spec       *source.Node
	conditions []compiled
}

func loadException(doc *source.Document) (engine.Part, error) {
	if err := checkAccepted(doc); err != nil {
		return nil, err
	}
	conditions, err := compile(doc, nil)
	return &exception{doc, doc.Root.Get("spec"), conditions}, err
}

// Programs gives none.
func (*exception) Programs([]engine.Part) ([]*engine.Program, []string) { return nil, nil }

func (e *exception) names(doc *source.Document) bool { return model.Excepts(e.doc, doc) }

// key is how Kyverno names it in a message.
func (e *exception) key() string { return kube.QualifiedName(e.doc.Namespace, e.doc.Name) }

func (e *exception) priority() int {
	priority, _ := strconv.Atoi(e.doc.Root.At("metadata", "labels", "polex.kyverno.io/priority").Str()) // Any other text counts as 0.
	return max(priority, 0)
}

func unexpired(all []*exception) (kept []*exception, notes []string) {
	for _, e := range all {
		if end, err := time.Parse(time.RFC3339, e.spec.Get("expiresAt").Str()); err == nil && end.Before(time.Now()) {
			notes = append(notes, fmt.Sprintf("the exception %s has expired, so it is left out", e.key()))
		} else {
			kept = append(kept, e)
		}
	}
	return kept, notes
}

// Exceptions is the value of `exceptions`.
type Exceptions struct {
	Images []string `cel:"allowedImages"`
	Values []string `cel:"allowedValues"`
}

// isExcepted reports whether the exceptions end the run. Those that list images or values only bind `exceptions`.
func (r *run) isExcepted(ctx context.Context) bool {
	var applying []*exception
	var allowed Exceptions
	isWhole := false
	for _, e := range r.exceptions {
		before := len(r.verdict.Findings)
		holds := r.meets(ctx, e.conditions)
		// A failure counts unless it is ignored, or an earlier exception has let the request through already.
		if len(r.verdict.Findings) > before && !isWhole && (r.Mutates() || !r.IgnoresFailure(nil)) {
			return true
		}
		if r.verdict.Findings = r.verdict.Findings[:before]; !holds {
			continue
		}
		images, values := e.spec.Get("images").Strings(), e.spec.Get("allowedValues").Strings()
		allowed.Images, allowed.Values = append(allowed.Images, images...), append(allowed.Values, values...)
		applying, isWhole = append(applying, e), isWhole || len(images)+len(values) == 0
	}
	if !isWhole {
		r.bind(exceptions.Name, structAdapter().NativeToValue(allowed))
		return false
	}
	var keys []string
	for _, e := range applying {
		keys = append(keys, e.key())
	}
	deciding, verb := slices.MaxFunc(applying, func(a, b *exception) int { return a.priority() - b.priority() }), "skipped"
	if r.verdict.Passes = deciding.spec.Get("reportResult").Str() == "pass"; r.verdict.Passes {
		verb = "passed"
	}
	reason := fmt.Sprintf("rule is %s due to policy exception: %s", verb, strings.Join(keys, ", "))
	r.verdict.Skip = &engine.Skip{Node: deciding.doc.NameNode(), Reason: reason}
	return true
}
